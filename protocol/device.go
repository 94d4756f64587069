package protocol

import "agentd/state"

// The lines that belong to no vendor.
const (
	PlaybackStarted    = "playback.started"
	PlaybackFinished   = "playback.finished"
	PlaybackUnsure     = "playback.unsure"
	DeviceMuted        = "device.muted"
	LinkConnected      = "link.connected"
	ConversationEnded  = "conversation.ended"
	ButtonPressed      = "button.pressed"
	InterruptRequested = "interrupt.requested"
)

type deviceEcho struct {
	ID      string `json:"event_id,omitempty"`
	Type    string `json:"event_type"`
	SentMS  int64  `json:"event_ms,omitempty"`
	Payload struct {
		Value     *bool  `json:"value,omitempty"`
		Sound     string `json:"id,omitempty"`
		Timestamp int64  `json:"timestamp,omitempty"`
	} `json:"payload"`
}

// deviceLines pairs each line with the input that it stands for.
var deviceLines = []struct {
	name string
	kind state.Kind
}{
	{PlaybackStarted, state.PlayerStarted},
	{PlaybackFinished, state.PlayerFinished},
	{PlaybackUnsure, state.PlayerUnsure},
	{DeviceMuted, state.SetMuted},
	{LinkConnected, state.SetLink},
	{ConversationEnded, state.Clear},
	{ButtonPressed, state.ButtonPress},
	{InterruptRequested, state.RequestInterrupt},
}

// DeviceLine names the line that stands for this kind of input, or gives "" if there is none.
func DeviceLine(kind state.Kind) string {
	for _, line := range deviceLines {
		if line.kind == kind {
			return line.name
		}
	}
	return ""
}

// DecodeDevice reads what the device says about its player, microphone, link and buttons.
func DecodeDevice(line Object) (Message, error) {
	eventType := line.Value("event_type").Str
	for _, known := range deviceLines {
		if known.name == eventType {
			return decodeDevice(line, known.name, known.kind)
		}
	}
	return Message{}, ErrUnknown
}

func decodeDevice(line Object, name string, kind state.Kind) (Message, error) {
	payload := line.Object("payload")
	echo := deviceEcho{ID: line.ID("event_id"), Type: name, SentMS: line.Int("event_ms")}
	echo.Payload.Timestamp = payload.Int("timestamp")
	input := state.Input{Kind: kind, ID: echo.ID, Stamp: echo.Payload.Timestamp}
	switch {
	case kind == state.SetMuted || kind == state.SetLink:
		input.On = payload.Require("value").Bool("value")
		echo.Payload.Value = &input.On
	case kind.FromPlayer():
		input.Sound = payload.ID("id")
		echo.Payload.Sound = PlainID(input.Sound)
	}
	if err := line.Err(); err != nil {
		return Message{}, err
	}
	return Message{Type: name, Inputs: []state.Input{input}, Echo: Echo(echo)}, nil
}
