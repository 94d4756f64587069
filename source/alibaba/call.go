package alibaba

import (
	"cmp"
	"strconv"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// The call agent's message types. The rest are never read, which keeps the token of type 1006 where it is.
const (
	agentError       = 1000
	agentState       = 1001
	agentSubtitle    = 1002
	userSubtitle     = 1003
	agentWillLeave   = 1010
	speakingCutShort = 1016
	// stopAgent goes the other way: the device sends it to hang up.
	stopAgent = 1100
)

// The call agent's states. It has no idle: between turns it listens.
const (
	callListening = 1
	callThinking  = 2
	callSpeaking  = 3
)

var callStates = enum{
	{callListening, []string{"Listening"}},
	{callThinking, []string{"Thinking"}},
	{callSpeaking, []string{"Speaking"}},
}

type callEcho struct {
	Type  int      `json:"type"`
	SeqID int64    `json:"seqId,omitempty"`
	Data  callData `json:"data"`
}

type callData struct {
	State      int    `json:"state,omitempty"`
	Code       *int64 `json:"code,omitempty"`
	Reason     *int64 `json:"reason,omitempty"`
	SentenceID *int64 `json:"sentenceId,omitempty"`
	End        *bool  `json:"end,omitempty"`
	Text       string `json:"text,omitempty"`
}

// callMessage decodes one message of the call agent's data channel. Any other line gives the zero Message.
func callMessage(line protocol.Object, transcripts bool) protocol.Message {
	var message protocol.Message
	var echo callData
	kind := line.Value("type").Num // zero for a string, such as the SDK's own "ready_resp"
	switch kind {
	case agentError:
		return callError(line.Int("seqId"), line.Object("data").Int("code"))
	case agentState:
		echo.State = callStates.read(line.Object("data"), "state")
		message.Type, message.Inputs = "aicall.state", callFlags(echo.State)
	case agentSubtitle:
		message.Type, echo = "aicall.agent_subtitle", subtitle(line.Object("data"), transcripts)
	case userSubtitle:
		message.Type, echo = "aicall.user_subtitle", subtitle(line.Object("data"), transcripts)
	case agentWillLeave:
		echo.Reason = new(line.Object("data").Int("reason"))
		message.Type, message.Inputs = "aicall.will_leave", []state.Input{source.Lower(state.SetLink)}
	case speakingCutShort:
		echo.Reason = new(line.Object("data").Int("reason"))
		message.Type, message.Inputs = "aicall.interrupted", []state.Input{{Kind: state.Interrupt}}
	case stopAgent:
		message.Type, message.Inputs = "aicall.stop", []state.Input{{Kind: state.Clear}}
	default:
		return message
	}
	message.Echo = protocol.Echo(callEcho{Type: int(kind), SeqID: line.Int("seqId"), Data: echo})
	return message
}

func subtitle(data protocol.Object, transcripts bool) callData {
	return callData{SentenceID: new(data.Int("sentenceId")), End: new(data.Bool("end")), Text: data.Words("text", transcripts)}
}

// callFlags raises the state's flag, and then lowers the other two.
func callFlags(now int) []state.Input {
	switch now {
	case callThinking:
		return []state.Input{source.Raise(state.SetThinking), source.Lower(state.SetListening), source.Lower(state.SetSpeaking)}
	case callSpeaking:
		return []state.Input{source.Raise(state.SetSpeaking), source.Lower(state.SetThinking), source.Lower(state.SetListening)}
	}
	return []state.Input{source.Raise(state.SetListening), source.Lower(state.SetThinking), source.Lower(state.SetSpeaking)}
}

// callErrors explains the call agent's error codes.
var callErrors = map[int64]string{
	4001: "the agent has no free route for another call",
	4004: "the agent could not pull the device's audio",
	4005: "speech recognition failed",
	4006: "the avatar failed",
}

func callError(seqID, code int64) protocol.Message {
	fault := state.Fault{Module: "aicall", Code: strconv.FormatInt(code, 10), Message: cmp.Or(callErrors[code], "the agent reported an error")}
	message := protocol.Message{Type: "aicall.error", Inputs: []state.Input{{Kind: state.Error, Fault: fault}}}
	message.Echo, message.FullEcho = protocol.ErrorEchoes(fault, func(shown state.Fault) callEcho {
		echo := callEcho{Type: agentError, SeqID: seqID}
		if shown.Code != "" {
			echo.Data.Code = &code
		}
		return echo
	})
	return message
}
