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

	messageInit         = 1
	messageTransferring = 2
	messageInterrupted  = 4
	messageFailed       = 6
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
	messageStates = enum{
		{messageInit, []string{"Init"}},
		{messageTransferring, []string{"Transfering", "Transferring"}}, //nolint:misspell // the SDK's own spelling
		{3, []string{"Printing"}},
		{messageInterrupted, []string{"Interrupted"}},
		{5, []string{"Finished"}},
		{messageFailed, []string{"Failed"}},
	}
)

// chatEvent is a line of the chat agent, and its echo.
type chatEvent[P any] struct {
	ID      protocol.EchoID `json:"event_id,omitzero"`
	Type    string          `json:"event_type"`
	SentMS  int64           `json:"event_ms,omitempty"`
	Payload P               `json:"payload"`
}

type statePayload struct {
	Value int   `json:"value"`
	Stamp int64 `json:"timestamp,omitempty"`
	// Sound names the message that a play state is about.
	Sound protocol.EchoID `json:"id,omitzero"`
}

type messagePayload struct {
	RequestID  protocol.EchoID `json:"requestId,omitzero"`
	DialogueID protocol.EchoID `json:"dialogueId,omitzero"`
	State      int             `json:"messageState"`
	IsEnd      bool            `json:"isEnd"`
	Text       string          `json:"text,omitempty"`
}

func readEvent[P any](line protocol.Object, eventType string, payload P) chatEvent[P] {
	return chatEvent[P]{ID: protocol.EchoID(line.ID("event_id")), Type: eventType, SentMS: line.Int("event_ms"), Payload: payload}
}

func readState(line protocol.Object, eventType string, values enum) chatEvent[statePayload] {
	payload := line.Object("payload")
	return readEvent(line, eventType, statePayload{
		Value: values.read(payload, "value"),
		Stamp: payload.Int("timestamp"),
		Sound: protocol.EchoID(payload.ID("id")),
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
	return string(e.ID) + "/" + input
}

func (e chatEvent[P]) failure(code, message string) state.Input {
	return state.Input{Kind: state.Error, ID: e.idFor("error"), Fault: state.Fault{Module: "aichat", Code: code, Message: message}}
}
