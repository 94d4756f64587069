package alibaba

import (
	"agentd/protocol"
	"agentd/state"
)

// The chat agent's event types, one for each SDK callback.
const (
	engineType   = "aichat.engine_state"
	responseType = "aichat.response_state"
	playType     = "aichat.play_state"
	messageType  = "aichat.message"
)

const (
	engineConnected     = 2
	engineConnectFailed = 4 // Android only

	responseListening = 1
	responseThinking  = 2

	playInit    = 0
	playPlaying = 1
	playFailed  = 3
)

var (
	engineStates = enum{
		{0, []string{"Init"}},
		{1, []string{"Connecting"}},
		{engineConnected, []string{"Connected"}},
		{3, []string{"Disconnect", "Disconnected"}},
		{engineConnectFailed, []string{"ConnectFailed"}},
	}
	responseStates = enum{
		{responseListening, []string{"Listening"}},
		{responseThinking, []string{"Thinking"}},
		{3, []string{"Replying", "Replaying"}},
	}
	playStates = enum{
		{playInit, []string{"Init"}},
		{playPlaying, []string{"Playing"}},
		{2, []string{"Stopped"}},
		{playFailed, []string{"Failed"}},
		{4, []string{"Ended"}}, // the web only
	}
)

// chatEvent is a line of the chat agent, and its echo.
type chatEvent[P any] struct {
	ID      string `json:"event_id,omitempty"`
	Type    string `json:"event_type"`
	SentMS  int64  `json:"event_ms,omitempty"`
	Payload P      `json:"payload"`
}

type statePayload struct {
	Value int   `json:"value"`
	Stamp int64 `json:"timestamp,omitempty"`
	// Sound names the message that a play state is about.
	Sound string `json:"id,omitempty"`
}

func readEvent[P any](line protocol.Object, eventType string, payload P) chatEvent[P] {
	return chatEvent[P]{ID: line.ID("event_id"), Type: eventType, SentMS: line.Int("event_ms"), Payload: payload}
}

func readState(line protocol.Object, eventType string, values enum) chatEvent[statePayload] {
	payload := line.Object("payload")
	return readEvent(line, eventType, statePayload{
		Value: values.read(payload, "value"),
		Stamp: payload.Int("timestamp"),
		Sound: protocol.PlainID(payload.ID("id")),
	})
}

func (e chatEvent[P]) message(inputs ...state.Input) protocol.Message {
	return protocol.Message{Type: e.Type, Inputs: inputs, Echo: protocol.Echo(e)}
}

// idFor gives a further input of this event an id of its own, so that it too is dropped when repeated.
func (e chatEvent[P]) idFor(input string) string {
	if e.ID == "" {
		return ""
	}
	return e.ID + "/" + input
}

func (e chatEvent[P]) failure(code, message string) state.Input {
	return state.Input{Kind: state.Error, ID: e.idFor("error"), Fault: state.Fault{Module: "aichat", Code: code, Message: message}}
}

func (d *Decoder) engineState(line protocol.Object) protocol.Message {
	event := readState(line, engineType, engineStates)
	link := state.Input{Kind: state.SetLink, On: event.Payload.Value == engineConnected, ID: event.ID}
	if !link.On && line.Err() == nil {
		d.Reset()
	}
	if event.Payload.Value == engineConnectFailed {
		return event.message(link, event.failure("connect_failed", "the chat engine could not connect"))
	}
	return event.message(link)
}

// responseState is about text alone: Replying makes no sound, and Listening opens no microphone.
func (d *Decoder) responseState(line protocol.Object) protocol.Message {
	event := readState(line, responseType, responseStates)
	if event.Payload.Value == responseThinking && line.Err() == nil {
		d.announced.forget("") // a new turn, for apps that name none
	}
	busy := event.Payload.Value != responseListening
	return event.message(state.Input{Kind: state.SetThinking, On: busy, ID: event.ID, Stamp: event.Payload.Stamp})
}

// playState comes from the SDK's own player, so it is both the server's word and the exact report.
func (d *Decoder) playState(line protocol.Object) protocol.Message {
	event := readState(line, playType, playStates)
	speaking := state.Input{Kind: state.SetSpeaking, ID: event.ID, Stamp: event.Payload.Stamp}
	player := state.Input{Kind: state.PlayerFinished, ID: event.idFor("player"), Sound: event.Payload.Sound}
	switch value := event.Payload.Value; {
	case value == playInit, line.Err() != nil:
		return event.message()
	case value == playPlaying:
		d.playing = player.Sound
		speaking.On, player.Kind = true, state.PlayerStarted
		return event.message(speaking, player)
	case player.Sound != "" && d.playing != "" && player.Sound != d.playing:
		return event.message() // the end of a message that another has replaced
	case value == playFailed:
		return event.message(player, speaking, event.failure("play_failed", "the reply could not be played"))
	default:
		return event.message(player, speaking)
	}
}
