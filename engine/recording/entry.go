// Package recording writes and replays recordings: JSON lines of {"at_ms":120,"line":{…}}, where line is a socket line.
package recording

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	"agentd/internal/encode"
	"agentd/protocol"
	"agentd/state"
)

// Entry is one line of a recording.
func Entry(at time.Duration, line []byte) []byte {
	return fmt.Appendf(nil, `{"at_ms":%d,"line":%s}`, at.Milliseconds(), line)
}

type eventLine struct {
	ID      string `json:"event_id,omitempty"`
	Type    string `json:"event_type"`
	Payload struct {
		Value       *bool  `json:"value,omitempty"`
		Timestamp   int64  `json:"timestamp,omitempty"`
		RemainingMS int64  `json:"remaining_ms,omitempty"`
		Unmeasured  bool   `json:"unmeasured,omitempty"`
		Sound       string `json:"id,omitempty"`
	} `json:"payload,omitzero"`
}

type objectLine struct {
	Object string `json:"object"`
	ID     string `json:"message_id,omitempty"`
	SentMS int64  `json:"send_ts,omitempty"`
	Module string `json:"module,omitempty"`
	Code   string `json:"code,omitempty"`
}

// InputLine writes an input as the vendor-neutral socket line that decodes to it.
// Recording inputs, not what the source sent, is what keeps tokens and words out.
func InputLine(input state.Input) []byte {
	id := anonymous(input.ID)
	switch input.Kind {
	case state.Interrupt:
		return encode.JSON(objectLine{Object: "message.interrupt", ID: id, SentMS: input.Stamp})
	case state.Error:
		return encode.JSON(objectLine{Object: "message.error", ID: id, Module: input.Fault.Module, Code: input.Fault.Code})
	}
	line := eventLine{ID: id, Type: eventType(input.Kind)}
	switch {
	case input.Kind.FromPlayer():
		line.Payload.Sound = anonymous(input.Sound)
	case input.Kind.SetsFlag() || input.Kind == state.SetMuted || input.Kind == state.SetLink:
		line.Payload.Value = &input.On
		line.Payload.Timestamp = input.Stamp
		line.Payload.RemainingMS = input.Remaining.Milliseconds()
		line.Payload.Unmeasured = input.Unmeasured
	}
	return encode.JSON(line)
}

func eventType(kind state.Kind) string {
	switch kind {
	case state.SetListening:
		return "state.listening"
	case state.SetThinking:
		return "state.thinking"
	case state.SetSpeaking:
		return "state.speaking"
	}
	return protocol.DeviceLine(kind)
}

// anonymous keeps only whether two ids are the same, since an app may name a sound by its text or a signed URL.
func anonymous(id string) string {
	if id == "" {
		return ""
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(id))), 16)
}
