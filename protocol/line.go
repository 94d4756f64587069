package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentd/internal/encode"
	"agentd/state"
)

// LinkConnected is the line by which a socket client comes to own a link.
const LinkConnected = "link.connected"

// The lines that show and clear a notice.
const (
	NoticeShow  = "notice.show"
	NoticeClear = "notice.clear"
)

// maxName is the most of a fault's module or code that is kept, in bytes.
const maxName = 128

// lineType pairs one of agentd's own lines with the input that it stands for.
type lineType struct {
	name string
	kind state.Kind
}

// requestSuffix follows an action's name in the line that asks for it.
const requestSuffix = ".requested"

var lineTypes = append([]lineType{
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
	{"indicators.dropped", state.DropIndicators},
	{"conversation.ended", state.Clear},
	{"agent.interrupted", state.Interrupt},
	{"agent.error", state.Error},
	{"button.pressed", state.ButtonPress},
	{"button.down", state.ButtonDown},
	{"button.up", state.ButtonUp},
	{"mute.toggle", state.ToggleMute},
	{"timer.set", state.SetTimer},
	{"timer.ringing", state.RingTimer},
	{"timer.cleared", state.ClearTimer},
	{"timer.adopted", state.AdoptTimer},
	{"device.volume", state.SetVolume},
	{NoticeShow, state.ShowNotice},
	{NoticeClear, state.ClearNotice},
	{"notice.adopted", state.AdoptNotice},
}, requestLines()...)

func requestLines() (types []lineType) {
	for _, action := range state.Actions() {
		types = append(types, lineType{string(action) + requestSuffix, state.Request})
	}
	return types
}

// Line is one of agentd's own lines, whose payload depends on its type.
type Line[Payload any] struct {
	ID      string  `json:"event_id,omitempty"`
	Type    string  `json:"event_type"`
	SentMS  int64   `json:"event_ms,omitempty"`
	Payload Payload `json:"payload"`
}

// commonPayload is the known fields of each line that has no payload type of its own.
type commonPayload struct {
	Value       *bool         `json:"value,omitempty"`
	ID          string        `json:"id,omitempty"`
	All         bool          `json:"all,omitempty"`
	Gesture     state.Gesture `json:"gesture,omitempty"`
	Timestamp   int64         `json:"timestamp,omitempty"`
	RemainingMS int64         `json:"remaining_ms,omitempty"`
	PlaysOn     bool          `json:"plays_on,omitempty"`
	Unmeasured  bool          `json:"unmeasured,omitempty"`
	AudioMS     int64         `json:"audio_ms,omitempty"`
	Final       bool          `json:"final,omitempty"`
	OriginMS    int64         `json:"origin_ms,omitempty"`
	WordsMS     [][2]int64    `json:"words_ms,omitempty"`
	state.Fault
}

// LineOf is the line that decodes to the input, less a timer's name, an error's text and any id or name that is not plain.
func LineOf(in state.Input) []byte { return plainLine(in, 0) }

func plainLine(in state.Input, sentMS int64) []byte {
	in.Fault = PlainFault(in.Fault)
	return encodeLine(in, sentMS)
}

func encodeLine(in state.Input, sentMS int64) []byte {
	id, name := PlainID(in.ID), string(in.Action)+requestSuffix
	if in.Kind != state.Request {
		name = lineTypes[slices.IndexFunc(lineTypes, func(t lineType) bool { return t.kind == in.Kind })].name
	}
	switch in.Kind {
	case state.SetTimer, state.RingTimer:
		in.Timer.Name, in.Timer.Ringing = "", false
		return encode.JSON(Line[Timer]{id, name, sentMS, NewTimer(in.Timer)})
	case state.SetVolume:
		return encode.JSON(Line[Volume]{id, name, sentMS, Volume(in.Volume)})
	case state.ShowNotice, state.ClearNotice, state.AdoptNotice:
		in.Notice.ID = PlainID(in.Notice.ID)
		return encode.JSON(Line[Notice]{id, name, sentMS, NewNotice(in.Notice)})
	}
	p := commonPayload{
		ID: PlainID(cmp.Or(in.Sound, in.Timer.ID)), All: in.Kind == state.ClearTimer && in.Timer.ID == "", Gesture: in.Gesture,
		Timestamp: in.Stamp, RemainingMS: in.Remaining.Milliseconds(), Unmeasured: in.Unmeasured, AudioMS: in.Audio.Milliseconds(),
		PlaysOn: in.PlaysOn, Final: in.Kind == state.WordTimes && in.On, Fault: in.Fault,
	}
	if hasValue(in.Kind) {
		p.Value = new(in.On)
	}
	p.OriginMS, p.WordsMS = encodeWords(in.Words)
	return encode.JSON(Line[commonPayload]{id, name, sentMS, p})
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
	case in.Kind == state.SetListening && in.On:
		in.PlaysOn = payload.Bool("plays_on")
	case in.Kind == state.SetThinking && in.On:
		in.PlaysOn, in.Remaining = payload.Bool("plays_on"), AudioLength(payload.Int("remaining_ms"))
	case in.Kind == state.WordTimes:
		in.Sound, in.On, in.Words = payload.ID("id"), payload.Bool("final"), decodeWords(payload)
	case in.Kind == state.Request:
		in.Action = state.Action(strings.TrimSuffix(lineTypes[i].name, requestSuffix))
	case in.Kind == state.ButtonPress:
		in.Gesture = cmp.Or(choice(payload, "gesture", state.Gestures()), state.Single)
	case in.Kind.OfTimer():
		in.Timer = decodeTimer(in.Kind, payload)
	case in.Kind == state.SetVolume:
		in.Volume = decodeVolume(payload)
	case in.Kind == state.ShowNotice:
		in.Notice = decodeNotice(payload)
	case in.Kind.OfNotice():
		in.Notice.ID = decodeNoticeID(payload)
	case in.Kind.FromPlayer():
		in.Sound = payload.ID("id")
	case in.Kind == state.Error:
		in.Fault = DecodeFault(payload)
	}
	sentMS := line.Int("event_ms")
	if err := line.Err(); err != nil {
		return Message{}, err
	}
	message := Message{Type: lineTypes[i].name, Inputs: []state.Input{in}, Skipped: skipped, Echo: func() []byte { return plainLine(in, sentMS) }}
	if in.Kind == state.Error {
		message.FullEcho = func() []byte { return encodeLine(in, sentMS) }
	}
	return message, nil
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
	return state.Fault{Module: Clip(o.String("module"), maxName), Code: o.Code("code"), Message: o.Text("message")}
}
