package wyoming

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentd/protocol"
	"agentd/source"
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

// event is the known fields of an event, and its echo.
type event struct {
	Type string    `json:"type"`
	Data eventData `json:"data,omitzero"`
}

type eventData struct {
	Name     string `json:"name,omitempty"`
	Text     string `json:"text,omitempty"`
	Code     string `json:"code,omitempty"`
	EndStage string `json:"end_stage,omitempty"`
	// Timestamp is in milliseconds of audio. That of audio-stop is the reply's length.
	Timestamp int64  `json:"timestamp,omitempty"`
	ID        string `json:"id,omitempty"`
	// TotalSeconds is the time that is left, in timer-updated too.
	TotalSeconds int64 `json:"total_seconds,omitempty"`
	IsActive     *bool `json:"is_active,omitempty"`
}

// decoder turns a satellite's frames into messages. It is pure: time is given to it.
type decoder struct {
	transcripts bool

	paused       bool
	pausedAt     time.Duration
	noSpeaker    bool // the satellite has no speaker, so no reply will come
	thinking     bool
	thinkUntil   time.Duration
	synthesizing bool
	player       player
	timers       timers
}

// decode returns protocol.ErrUnknown for an event that means nothing here.
func (d *decoder) decode(now time.Duration, f frame) (protocol.Message, error) {
	e, err := d.read(f)
	if err != nil {
		return protocol.Message{}, err
	}
	inputs := d.inputs(now, e)
	// The satellite does not repeat satellite-connected for a new listener, so any other sign of its server must do.
	if !slices.Contains([]string{"satellite-disconnected", "streaming-stopped", "played"}, e.Type) {
		inputs = slices.Insert(inputs, 0, source.Raise(state.SetLink))
	}
	return protocol.Message{Type: "wyoming." + e.Type, Inputs: inputs, Echo: protocol.Echo(e)}, nil
}

func (d *decoder) read(f frame) (event, error) {
	var data eventData
	switch f.eventType {
	case "satellite-connected", "satellite-disconnected", "run-satellite", "pause-satellite",
		"streaming-started", "streaming-stopped", "detect", "transcribe", "audio-start", "played":
	case "run-pipeline":
		data.EndStage = source.Name(f.holder("end_stage"), "end_stage")
	case "detection":
		data.Name = source.Name(f.holder("name"), "name")
	case "voice-started", "voice-stopped", "audio-stop":
		data.Timestamp = f.holder("timestamp").Int("timestamp")
	case "transcript", "synthesize":
		data.Text = f.holder("text").Words("text", d.transcripts)
	case "error":
		data.Code = source.Name(f.holder("code"), "code")
		data.Text = protocol.ErrorText(f.holder("text").String("text"))
	case "timer-started":
		data.ID, data.TotalSeconds = source.TimerID(f.holder("id")), readTimerSeconds(f)
		data.Name = source.TimerName(f.holder("name"), d.transcripts)
	case "timer-updated":
		data.ID, data.TotalSeconds = source.TimerID(f.holder("id")), readTimerSeconds(f)
		data.IsActive = new(f.holder("is_active").Require("is_active").Bool("is_active"))
	case "timer-cancelled", "timer-finished":
		data.ID = source.TimerID(f.holder("id"))
	default:
		return event{}, protocol.ErrUnknown
	}
	if err := cmp.Or(f.inline.Err(), f.appended.Err()); err != nil {
		return event{}, fmt.Errorf("%s: %w", f.eventType, err)
	}
	return event{Type: f.eventType, Data: data}, nil
}

func (d *decoder) inputs(now time.Duration, e event) []state.Input {
	switch e.Type {
	case "satellite-disconnected":
		return append(d.disconnect(now), d.timers.disconnect()...)
	case "timer-started", "timer-updated":
		return d.timers.set(now, e.Data)
	case "timer-cancelled":
		return d.timers.cancel(e.Data.ID)
	case "timer-finished":
		return d.timers.finish(now, e.Data.ID)
	case "run-satellite":
		d.paused = false
		return []state.Input{source.Lower(state.SetMuted)}
	case "pause-satellite":
		d.paused, d.pausedAt = true, now
		return append([]state.Input{source.Raise(state.SetMuted)}, d.endTurn()...)
	case "run-pipeline":
		d.noSpeaker = e.Data.EndStage != "" && e.Data.EndStage != "tts"
	case "detect":
		// The server waits for the wake word again, which it starts to do before it sends a reply's audio.
		if !d.synthesizing {
			return d.endTurn()
		}
	case "detection", "transcribe", "voice-started":
		return d.listen(now)
	case "streaming-stopped":
		return []state.Input{source.Lower(state.SetListening)}
	case "voice-stopped":
		return d.think(now)
	case "transcript":
		if d.noSpeaker {
			return d.endTurn()
		}
		return d.think(now)
	case "synthesize":
		// With streaming speech this follows audio-start, so it never begins thinking.
		d.synthesizing, d.thinkUntil = d.thinking, now+replyWait
	case "audio-start":
		return append(d.player.start(now), d.endTurn()...)
	case "audio-stop":
		return d.player.stop(now, protocol.AudioLength(e.Data.Timestamp))
	case "played":
		return d.player.played(now)
	case "error":
		return slices.Concat(faultInputs(e.Data), d.endTurn(), d.player.abandon(now))
	}
	return nil
}

// listen always unmutes, since a muted satellite hears no wake word and run-satellite can be lost.
// It is no barge-in: the satellite plays its reply to the end, wake word or not.
func (d *decoder) listen(now time.Duration) []state.Input {
	d.paused = false
	inputs := []state.Input{source.Raise(state.SetListening), d.stopThinking(), source.Lower(state.SetMuted)}
	return append(inputs, d.player.abandon(now)...)
}

func (d *decoder) think(now time.Duration) []state.Input {
	d.thinking, d.thinkUntil = true, now+replyWait
	return []state.Input{source.Raise(state.SetThinking), source.Lower(state.SetListening)}
}

func (d *decoder) stopThinking() state.Input {
	d.thinking, d.synthesizing = false, false
	return source.Lower(state.SetThinking)
}

func (d *decoder) endTurn() []state.Input {
	return []state.Input{source.Lower(state.SetListening), d.stopThinking()}
}

// disconnect is the satellite losing its server. What it has received it still plays, and reports as played.
func (d *decoder) disconnect(now time.Duration) []state.Input {
	if since := now - d.pausedAt; d.paused && since >= pingLapseFrom && since <= pingLapseUntil {
		return d.player.abandon(now)
	}
	d.stopThinking()
	return append([]state.Input{source.Lower(state.SetLink)}, d.player.abandon(now)...)
}

// hangUp is the satellite itself going away. Its mute ends, since nothing would tell of an unmute meanwhile.
func (d *decoder) hangUp() protocol.Message {
	*d = decoder{}
	return protocol.Message{Type: "wyoming.link", Inputs: []state.Input{{Kind: state.Gone}, {Kind: state.PlayerUnsure}}}
}

// deadline is when expire must be called, or state.Never.
func (d *decoder) deadline() time.Duration {
	deadline := min(d.player.deadline(), d.timers.all.Deadline())
	if d.thinking {
		return min(d.thinkUntil, deadline)
	}
	return deadline
}

// expire gives up on the events that have not come.
func (d *decoder) expire(now time.Duration) protocol.Message {
	message := protocol.Message{Type: "wyoming.timeout"}
	if now >= d.player.deadline() {
		message.Inputs = d.player.withdraw(now)
	}
	if d.thinking && now >= d.thinkUntil {
		message.Inputs = append(message.Inputs, d.stopThinking())
	}
	message.Inputs = append(message.Inputs, d.timers.expire(now)...)
	return message
}

// faultInputs leaves out the errors of a healthy home: nobody said the wake word, or another satellite heard it first.
func faultInputs(data eventData) []state.Input {
	if data.Code == "wake-word-timeout" || data.Code == "duplicate_wake_up_detected" {
		return nil
	}
	return []state.Input{{Kind: state.Error, Fault: state.Fault{Module: "wyoming", Code: data.Code, Message: data.Text}}}
}
