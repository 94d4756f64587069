package wyoming

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentd/protocol"
	"agentd/state"
)

const (
	// replyWait ends thinking, since a turn with nothing to say has no closing event.
	replyWait = 15 * time.Second
	// Home Assistant stops answering the pings of a satellite that it has muted,
	// so the satellite calls itself disconnected between these times after the pause.
	pingLapseFrom  = 4 * time.Second
	pingLapseUntil = 10 * time.Second
)

// wyomingEvent is the known fields of an event, and its echo.
type wyomingEvent struct {
	Type string      `json:"type"`
	Data wyomingData `json:"data,omitzero"`
}

type wyomingData struct {
	Name     string `json:"name,omitempty"`
	Text     string `json:"text,omitempty"`
	Code     string `json:"code,omitempty"`
	EndStage string `json:"end_stage,omitempty"`
	// Timestamp is in milliseconds of audio. That of audio-stop is the reply's length.
	Timestamp int64 `json:"timestamp,omitempty"`
}

// wyomingDecoder turns a satellite's frames into messages. It is pure: time is given to it.
type wyomingDecoder struct {
	transcripts bool

	linked       bool
	paused       bool
	pausedAt     time.Duration
	speechless   bool // the satellite has no speaker, so no reply will come
	thinking     bool
	thinkUntil   time.Duration
	synthesizing bool
	player       wyomingPlayer
}

// decode returns protocol.ErrUnknown for an event that means nothing here.
func (d *wyomingDecoder) decode(now time.Duration, f frame) (protocol.Message, error) {
	event, err := d.read(f)
	if err != nil {
		return protocol.Message{}, err
	}
	inputs := d.inputs(now, event)
	// The satellite does not repeat satellite-connected for a new listener, so any other sign of its server must do.
	if !d.linked && !slices.Contains([]string{"satellite-disconnected", "streaming-stopped", "played"}, event.Type) {
		d.linked = true
		inputs = slices.Insert(inputs, 0, raise(state.SetLink))
	}
	return protocol.Message{Type: "wyoming." + event.Type, Inputs: inputs, Echo: protocol.Echo(event)}, nil
}

func (d *wyomingDecoder) read(f frame) (wyomingEvent, error) {
	var data wyomingData
	switch f.eventType {
	case "satellite-connected", "satellite-disconnected", "run-satellite", "pause-satellite",
		"streaming-started", "streaming-stopped", "detect", "transcribe", "audio-start", "played":
	case "run-pipeline":
		data.EndStage = protocol.Clip(f.holder("end_stage").String("end_stage"), maxName)
	case "detection":
		data.Name = protocol.Clip(f.holder("name").String("name"), maxName)
	case "voice-started", "voice-stopped", "audio-stop":
		data.Timestamp = f.holder("timestamp").Int("timestamp")
	case "transcript", "synthesize":
		data.Text = f.holder("text").Words("text", d.transcripts)
	case "error":
		data.Code = protocol.Clip(f.holder("code").String("code"), maxName)
		data.Text = protocol.ErrorText(f.holder("text").String("text"))
	default:
		return wyomingEvent{}, protocol.ErrUnknown
	}
	if err := cmp.Or(f.inline.Err(), f.appended.Err()); err != nil {
		return wyomingEvent{}, fmt.Errorf("%s: %w", f.eventType, err)
	}
	return wyomingEvent{Type: f.eventType, Data: data}, nil
}

func (d *wyomingDecoder) inputs(now time.Duration, event wyomingEvent) []state.Input {
	switch event.Type {
	case "satellite-disconnected":
		return d.disconnect(now)
	case "run-satellite":
		d.paused = false
		return []state.Input{lower(state.SetMuted)}
	case "pause-satellite":
		d.paused, d.pausedAt = true, now
		return append([]state.Input{raise(state.SetMuted)}, d.endTurn()...)
	case "run-pipeline":
		d.speechless = event.Data.EndStage != "" && event.Data.EndStage != "tts"
	case "detect":
		// The server waits for the wake word again, which it starts to do before it sends a reply's audio.
		if !d.synthesizing {
			return d.endTurn()
		}
	case "detection", "transcribe", "voice-started":
		return d.listen(now)
	case "streaming-stopped":
		return []state.Input{lower(state.SetListening)}
	case "voice-stopped":
		return d.think(now)
	case "transcript":
		if d.speechless {
			return d.endTurn()
		}
		return d.think(now)
	case "synthesize":
		// With streaming speech this follows audio-start, so it never begins thinking.
		d.synthesizing, d.thinkUntil = d.thinking, now+replyWait
	case "audio-start":
		return append(d.player.start(now), d.endTurn()...)
	case "audio-stop":
		ms := min(max(0, event.Data.Timestamp), state.AudibleLimit.Milliseconds())
		return d.player.stop(now, time.Duration(ms)*time.Millisecond)
	case "played":
		return d.player.played(now)
	case "error":
		return slices.Concat(wyomingFault(event.Data), d.endTurn(), d.player.abandon(now))
	}
	return nil
}

// listen is no barge-in: the satellite plays its reply to the end, wake word or not.
func (d *wyomingDecoder) listen(now time.Duration) []state.Input {
	inputs := []state.Input{raise(state.SetListening), d.stopThinking()}
	if d.paused { // run-satellite was lost
		d.paused = false
		inputs = append(inputs, lower(state.SetMuted))
	}
	return append(inputs, d.player.abandon(now)...)
}

func (d *wyomingDecoder) think(now time.Duration) []state.Input {
	d.thinking, d.thinkUntil = true, now+replyWait
	return []state.Input{raise(state.SetThinking), lower(state.SetListening)}
}

func (d *wyomingDecoder) stopThinking() state.Input {
	d.thinking, d.synthesizing = false, false
	return lower(state.SetThinking)
}

func (d *wyomingDecoder) endTurn() []state.Input {
	return []state.Input{lower(state.SetListening), d.stopThinking()}
}

// disconnect is the satellite losing its server. What it has received it still plays, and reports as played.
func (d *wyomingDecoder) disconnect(now time.Duration) []state.Input {
	if since := now - d.pausedAt; d.paused && since >= pingLapseFrom && since <= pingLapseUntil {
		return d.player.abandon(now)
	}
	d.linked = false
	d.stopThinking()
	return append([]state.Input{lower(state.SetLink)}, d.player.abandon(now)...)
}

// hangUp is the satellite itself going away.
func (d *wyomingDecoder) hangUp() protocol.Message {
	*d = wyomingDecoder{transcripts: d.transcripts, paused: d.paused, pausedAt: d.pausedAt}
	return protocol.Message{Type: "wyoming.link", Inputs: []state.Input{lower(state.SetLink), {Kind: state.PlayerUnsure}}}
}

// deadline is when expire must be called, or state.Never.
func (d *wyomingDecoder) deadline() time.Duration {
	if d.thinking {
		return min(d.thinkUntil, d.player.deadline())
	}
	return d.player.deadline()
}

// expire gives up on the events that have not come.
func (d *wyomingDecoder) expire(now time.Duration) protocol.Message {
	message := protocol.Message{Type: "wyoming.timeout"}
	if now >= d.player.deadline() {
		message.Inputs = d.player.withdraw(now)
	}
	if d.thinking && now >= d.thinkUntil {
		message.Inputs = append(message.Inputs, d.stopThinking())
	}
	return message
}

// wyomingFault leaves out the errors of a healthy home: nobody said the wake word, or another satellite heard it first.
func wyomingFault(data wyomingData) []state.Input {
	if data.Code == "wake-word-timeout" || data.Code == "duplicate_wake_up_detected" {
		return nil
	}
	return []state.Input{{Kind: state.Error, Fault: state.Fault{Module: "wyoming", Code: data.Code, Message: data.Text}}}
}
