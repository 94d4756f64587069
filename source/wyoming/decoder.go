package wyoming

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

const (
	// maxSeconds is the longest reply whose length is read as seconds.
	maxSeconds = 600
	// chunkMS is the length of one of Home Assistant's audio chunks. No reply is shorter, so a smaller number is seconds.
	chunkMS = 46
)

// event is the known fields of an event, and its echo.
type event struct {
	Type string    `json:"type"`
	Data eventData `json:"data,omitzero"`
}

type eventData struct {
	Name         string `json:"name,omitempty"`
	Text         string `json:"text,omitempty"`
	Code         string `json:"code,omitempty"`
	EndStage     string `json:"end_stage,omitempty"`
	RestartOnEnd bool   `json:"restart_on_end,omitempty"`
	// Timestamp is in milliseconds of audio. That of audio-stop is the reply's length.
	Timestamp int64           `json:"timestamp,omitempty"`
	ID        protocol.EchoID `json:"id,omitzero"`
	// TotalSeconds is the time that is left, in timer-updated too.
	TotalSeconds int64 `json:"total_seconds,omitempty"`
	IsActive     *bool `json:"is_active,omitempty"`
}

func (data eventData) fault() state.Fault {
	return state.Fault{Module: "wyoming", Code: data.Code, Message: data.Text}
}

// decoder turns a satellite's frames into messages. It is pure: time is given to it.
type decoder struct {
	transcripts bool

	noSpeaker bool // the satellite has no speaker, so no reply will come
	streaming bool // it has said that it sends the microphone's audio
	mute      mute
	turn      turn
	player    player
	timers    timers
}

// decode returns protocol.ErrUnknown for an event that means nothing here.
func (d *decoder) decode(now time.Duration, f frame) (protocol.Message, error) {
	e, err := d.read(f)
	if err != nil {
		return protocol.Message{}, err
	}
	inputs := d.inputs(now, e)
	// The satellite does not repeat satellite-connected for a new listener, so any event from its server also shows that the link is up.
	if !slices.Contains([]string{"satellite-disconnected", "streaming-stopped", "played"}, e.Type) {
		inputs = slices.Insert(inputs, 0, source.Raise(state.SetLink))
	}
	message := protocol.Message{Type: "wyoming." + e.Type, Inputs: inputs, Echo: protocol.Echo(e)}
	if e.Type == "error" {
		message.Echo, message.FullEcho = protocol.ErrorEchoes(e.Data.fault(), func(fault state.Fault) event {
			return event{Type: e.Type, Data: eventData{Code: fault.Code, Text: fault.Message}}
		})
	}
	return message, nil
}

func (d *decoder) read(f frame) (event, error) {
	var data eventData
	switch f.eventType {
	case "satellite-connected", "satellite-disconnected", "run-satellite", "pause-satellite",
		"streaming-started", "streaming-stopped", "detect", "transcribe", "audio-start", "played":
	case "run-pipeline":
		data.EndStage = source.PlainName(f.holder("end_stage"), "end_stage")
		data.RestartOnEnd = f.holder("restart_on_end").Bool("restart_on_end")
	case "detection":
		// A wake word's name is its model's, such as hey_jarvis_v0.1. Any other is taken for what was said.
		if data.Name = source.Name(f.holder("name"), "name"); !d.transcripts {
			data.Name = protocol.PlainID(data.Name)
		}
	case "voice-started", "voice-stopped":
		data.Timestamp = f.holder("timestamp").Int("timestamp")
	case "audio-stop":
		data.Timestamp = readLengthMS(f.holder("timestamp"))
	case "transcript", "synthesize":
		data.Text = f.holder("text").Words("text", d.transcripts)
	case "error":
		data.Code = source.Name(f.holder("code"), "code")
		data.Text = f.holder("text").Text("text")
	case "timer-started":
		data.ID, data.TotalSeconds = readTimerID(f), readTimerSeconds(f)
		data.Name = source.TimerName(f.holder("name"), d.transcripts)
	case "timer-updated":
		data.ID, data.TotalSeconds = readTimerID(f), readTimerSeconds(f)
		data.IsActive = new(f.holder("is_active").Require("is_active").Bool("is_active"))
	case "timer-cancelled", "timer-finished":
		data.ID = readTimerID(f)
	default:
		return event{}, protocol.ErrUnknown
	}
	if err := cmp.Or(f.inline.Err(), f.appended.Err()); err != nil {
		return event{}, fmt.Errorf("%s: %w", f.eventType, err)
	}
	return event{Type: f.eventType, Data: data}, nil
}

// readLengthMS reads a reply's length. Until mid-2025 Home Assistant gave seconds, with a decimal point.
func readLengthMS(data protocol.Object) int64 {
	length := data.Value("timestamp")
	inSeconds := length.Num < chunkMS || strings.Contains(length.Raw, ".") && length.Num <= maxSeconds
	if length.Num > 0 && inSeconds {
		return int64(math.Round(length.Num * 1000))
	}
	return data.Int("timestamp")
}

func (d *decoder) inputs(now time.Duration, e event) []state.Input {
	switch e.Type {
	case "satellite-disconnected":
		return append(d.disconnect(now), d.timers.disconnect()...)
	case "timer-started", "timer-updated":
		return d.timers.set(now, e.Data)
	case "timer-cancelled":
		return d.timers.cancel(string(e.Data.ID))
	case "timer-finished":
		return d.timers.finish(now, string(e.Data.ID))
	case "run-satellite":
		return []state.Input{d.mute.end()}
	case "pause-satellite":
		return append([]state.Input{d.mute.pause(now)}, d.turn.end(now)...)
	case "run-pipeline":
		d.noSpeaker, d.turn.restarts = e.Data.EndStage != "" && e.Data.EndStage != "tts", e.Data.RestartOnEnd
	case "detect":
		return d.awaitWakeWord(now)
	case "detection", "transcribe", "voice-started":
		return d.listen(now)
	case "streaming-started":
		d.streaming = true
	case "streaming-stopped":
		if d.streaming = false; d.turn.stage == listening {
			return d.turn.end(now)
		}
	case "voice-stopped":
		return d.think(now, recognizing)
	case "transcript":
		if d.noSpeaker {
			return d.turn.end(now)
		}
		return d.think(now, handling)
	case "synthesize":
		return d.turn.synthesize(now, d.player.playing(now))
	case "audio-start":
		if d.streaming && d.turn.stage == listening {
			return d.player.start(now) // An announcement or a late reply does not close the microphone.
		}
		return append(d.player.start(now), d.turn.audioStarted(now)...)
	case "audio-stop":
		return d.player.stop(now, protocol.AudioLength(e.Data.Timestamp))
	case "played":
		return d.player.played(now)
	case "error":
		return d.fail(now, e.Data)
	}
	return nil
}

// awaitWakeWord is the server waiting for the wake word again, which it starts to do before it sends a reply's audio.
func (d *decoder) awaitWakeWord(now time.Duration) []state.Input {
	if d.turn.stage == synthesizing {
		return nil
	}
	return d.turn.end(now)
}

// listen always unmutes, since a muted satellite hears no wake word and run-satellite can be lost.
// It is no barge-in: the satellite plays its reply to the end, wake word or not.
func (d *decoder) listen(now time.Duration) []state.Input {
	d.player.overtake(now)
	return append(d.turn.enter(now, listening, d.player.playing(now)), d.mute.end())
}

func (d *decoder) think(now time.Duration, next stage) []state.Input {
	return append(d.turn.enter(now, next, d.player.playing(now)), d.player.dropOverdue(now)...)
}

// fail gives no event for the errors of a healthy home: nobody said the wake word, or another satellite heard it first.
func (d *decoder) fail(now time.Duration, data eventData) []state.Input {
	switch data.Code {
	case "wake-word-timeout":
		return d.awaitWakeWord(now)
	case "duplicate_wake_up_detected":
		return d.turn.end(now)
	}
	fault := state.Input{Kind: state.Error, Fault: data.fault()}
	return slices.Concat([]state.Input{fault}, d.turn.end(now), d.player.fail(now))
}

// disconnect is the satellite losing its server. What it has received it still plays, and reports as played.
func (d *decoder) disconnect(now time.Duration) []state.Input {
	if d.mute.explainsDisconnect(now) {
		return d.player.abandon(now)
	}
	return slices.Concat([]state.Input{source.Lower(state.SetLink)}, d.turn.end(now), d.mute.disconnect(now), d.player.abandon(now))
}

// hangUp is the satellite itself going away. Its mute ends, since nothing would tell of an unmute meanwhile.
func (d *decoder) hangUp() protocol.Message {
	*d = decoder{}
	return protocol.Message{Type: "wyoming.link", Inputs: []state.Input{{Kind: state.Gone}, {Kind: state.PlayerUnsure}}}
}

// deadline is when expire must be called, or state.Never.
func (d *decoder) deadline() time.Duration {
	return min(d.player.deadline(), d.turn.deadline(), d.timers.all.Deadline())
}

// expire gives up on the events that have not come.
func (d *decoder) expire(now time.Duration) protocol.Message {
	message := protocol.Message{Type: "wyoming.timeout"}
	if now >= d.player.deadline() {
		message.Inputs = d.player.expire(now)
	}
	if now >= d.turn.deadline() {
		message.Inputs = append(message.Inputs, d.turn.expire()...)
	}
	message.Inputs = append(message.Inputs, d.timers.expire(now)...)
	return message
}
