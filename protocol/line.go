package protocol

import (
	"fmt"
	"slices"
	"time"

	"agentd/internal/encode"
	"agentd/state"
)

// LinkConnected is the line by which a socket client comes to own a link.
const LinkConnected = "link.connected"

// maxName is the most of a fault's module or code that is passed on, in bytes.
const maxName = 128

// lineType pairs one of agentd's own lines with the input that it stands for.
type lineType struct {
	name string
	kind state.Kind
}

var lineTypes = []lineType{
	{"state.listening", state.SetListening},
	{"state.thinking", state.SetThinking},
	{"state.speaking", state.SetSpeaking},
	{"speech.words", state.WordTimes},
	{"playback.started", state.PlayerStarted},
	{"playback.finished", state.PlayerFinished},
	{"playback.unsure", state.PlayerUnsure},
	{"device.muted", state.SetMuted},
	{LinkConnected, state.SetLink},
	{"link.released", state.ReleaseLink},
	{"app.gone", state.Gone},
	{"conversation.ended", state.Clear},
	{"agent.interrupted", state.Interrupt},
	{"agent.error", state.Error},
	{"button.pressed", state.ButtonPress},
	{"interrupt.requested", state.Request},
}

// Line is the known fields of one of agentd's own lines.
type Line struct {
	ID      string `json:"event_id,omitempty"`
	Type    string `json:"event_type"`
	SentMS  int64  `json:"event_ms,omitempty"`
	Payload struct {
		Value       *bool      `json:"value,omitempty"`
		Sound       string     `json:"id,omitempty"`
		Timestamp   int64      `json:"timestamp,omitempty"`
		RemainingMS int64      `json:"remaining_ms,omitempty"`
		Unmeasured  bool       `json:"unmeasured,omitempty"`
		AudioMS     int64      `json:"audio_ms,omitempty"`
		Final       bool       `json:"final,omitempty"`
		OriginMS    int64      `json:"origin_ms,omitempty"`
		WordsMS     [][2]int64 `json:"words_ms,omitempty"`
		state.Fault
	} `json:"payload"`
}

// LineOf is the line that decodes to the input.
func LineOf(in state.Input) Line {
	line := Line{ID: in.ID, Type: lineTypes[slices.IndexFunc(lineTypes, func(t lineType) bool { return t.kind == in.Kind })].name}
	if hasValue(in.Kind) {
		line.Payload.Value = &in.On
	}
	p := &line.Payload
	p.Sound, p.Timestamp, p.RemainingMS, p.Unmeasured, p.Fault = in.Sound, in.Stamp, in.Remaining.Milliseconds(), in.Unmeasured, in.Fault
	p.AudioMS, p.Final = in.Audio.Milliseconds(), in.Kind == state.WordTimes && in.On
	p.OriginMS, p.WordsMS = encodeWords(in.Words)
	return line
}

func hasValue(kind state.Kind) bool {
	return kind.SetsFlag() || kind == state.SetMuted || kind == state.SetLink
}

// Decode reads one of agentd's own lines. It returns ErrUnknown for any other.
func Decode(line Object) (Message, error) { return DecodeAs(line.Value("event_type").Str, line) }

// DecodeAs is Decode for a vendor's line that has the same fields, and names its type in another way.
func DecodeAs(name string, line Object) (Message, error) {
	i := slices.IndexFunc(lineTypes, func(t lineType) bool { return t.name == name })
	if i < 0 {
		return Message{}, ErrUnknown
	}
	payload := line.Object("payload")
	in := state.Input{Kind: lineTypes[i].kind, ID: line.ID("event_id"), Stamp: payload.Int("timestamp")}
	if hasValue(in.Kind) {
		in.On = payload.Require("value").Bool("value")
	}
	var skipped error
	switch {
	case in.Kind == state.SetSpeaking && !in.On:
		in.Remaining = AudioLength(payload.Int("remaining_ms"))
		in.Unmeasured = payload.Bool("unmeasured")
		in.Audio, skipped = decodeAudio(payload)
	case in.Kind == state.WordTimes:
		in.Sound, in.On, in.Words = payload.ID("id"), payload.Bool("final"), decodeWords(payload)
	case in.Kind == state.Request:
		in.Action = state.AskInterrupt
	case in.Kind.FromPlayer():
		in.Sound = payload.ID("id")
	case in.Kind == state.Error:
		in.Fault = DecodeFault(payload)
	}
	sentMS := line.Int("event_ms")
	if err := line.Err(); err != nil {
		return Message{}, err
	}
	return Message{Type: lineTypes[i].name, Inputs: []state.Input{in}, Skipped: skipped, Echo: func() []byte {
		echo := LineOf(in)
		echo.ID, echo.SentMS, echo.Payload.Sound = Clip(in.ID, maxName), sentMS, PlainID(in.Sound)
		return encode.JSON(echo)
	}}, nil
}

// AudioLength turns milliseconds of a reply's audio into a Duration from zero to state.AudibleLimit.
func AudioLength(ms int64) time.Duration {
	return time.Duration(min(max(ms, 0), state.AudibleLimit.Milliseconds())) * time.Millisecond
}

// decodeAudio keeps a fault in audio_ms apart from the line's, since losing the false would leave speaking lit.
func decodeAudio(payload Object) (time.Duration, error) {
	payload.err = new(error)
	length := AudioLength(payload.Int("audio_ms"))
	if err := payload.Err(); err != nil {
		return 0, fmt.Errorf("%w; the rest of the line was taken", err)
	}
	return length, nil
}

// DecodeFault reads an error's module, code and message.
func DecodeFault(o Object) state.Fault {
	return state.Fault{Module: Clip(o.String("module"), maxName), Code: Clip(o.ID("code"), maxName), Message: ErrorText(o.String("message"))}
}
