package lva

import (
	"fmt"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// replayWindow is how soon after its snapshot the server repeats its last state, however old that is.
const replayWindow = 500 * time.Millisecond

// event is the known fields of an event, and its echo.
type event struct {
	Type string    `json:"event"`
	Data eventData `json:"data,omitzero"`
}

type eventData struct {
	Muted       *bool  `json:"muted,omitempty"`
	HAConnected *bool  `json:"ha_connected,omitempty"`
	Status      string `json:"status,omitempty"`
	Text        string `json:"text,omitempty"`
	Reason      string `json:"reason,omitempty"`
}

// decoder turns the events of one connection into messages. It is pure: time is given to it.
type decoder struct {
	transcripts bool

	replayUntil time.Duration
	muted       bool
	speaking    bool
	stopping    bool // stop_pipeline was sent during this reply
}

// decode returns protocol.ErrUnknown for an event that means nothing here.
func (d *decoder) decode(now time.Duration, text string) (protocol.Message, error) {
	replayed := now < d.replayUntil
	d.replayUntil = 0
	e, err := d.read(text)
	if err != nil {
		return protocol.Message{}, err
	}
	switch {
	case e.Type == "snapshot":
		d.replayUntil = now + replayWindow
	case e.Type == "pipeline_error" && replayed:
		return protocol.Message{}, protocol.ErrUnknown
	case e.Type == "wake_word_detected" && !replayed:
		d.muted = false // a muted assistant hears no wake word
	}
	return protocol.Message{Type: "lva." + e.Type, Inputs: d.inputs(e), Echo: protocol.Echo(e)}, nil
}

func (d *decoder) read(text string) (event, error) {
	line, err := protocol.Parse(text)
	if err != nil {
		return event{}, err
	}
	e := event{Type: line.Require("event").String("event")}
	if err := line.Err(); err != nil {
		return event{}, err
	}
	switch data := line.Object("data"); e.Type {
	case "wake_word_detected", "listening", "thinking", "tts_speaking", "tts_finished", "idle", "timer_ringing", "disconnected":
	case "snapshot":
		e.Data.Muted = new(data.Bool("muted"))
		e.Data.HAConnected = new(data.Bool("ha_connected") || !data.Has("ha_connected"))
	case "muted":
		e.Data.Muted = new(data.Bool("muted") || !data.Has("muted"))
	case "zeroconf":
		e.Data.Status = source.Name(data, "status")
	case "stt_text", "tts_text":
		e.Data.Text = data.Words("text", d.transcripts)
	case "pipeline_error":
		e.Data.Reason = protocol.ErrorText(data.String("reason"))
	default:
		return event{}, protocol.ErrUnknown
	}
	if err := line.Err(); err != nil {
		return event{}, fmt.Errorf("%s: %w", e.Type, err)
	}
	return e, nil
}

func (d *decoder) inputs(e event) []state.Input {
	switch e.Type {
	case "snapshot":
		d.muted = *e.Data.Muted
		return []state.Input{{Kind: state.SetLink, On: *e.Data.HAConnected}, {Kind: state.SetMuted, On: d.muted}}
	case "zeroconf":
		if e.Data.Status == "connected" {
			return []state.Input{source.Raise(state.SetLink)}
		}
	case "disconnected":
		d.speaking, d.stopping = false, false
		return []state.Input{source.Lower(state.SetLink)}
	case "muted":
		// Either way a chime takes the player from the reply.
		d.muted = *e.Data.Muted
		return d.endReply([]state.Input{{Kind: state.SetMuted, On: d.muted}, source.Lower(state.SetListening)}, d.stopping)
	case "wake_word_detected", "listening":
		// A conversation that continues into a mute says listening, opens no microphone, and says no more.
		// A reply that is still playing has just been replaced by the wake chime.
		listening, muted := state.Input{Kind: state.SetListening, On: !d.muted}, state.Input{Kind: state.SetMuted, On: d.muted}
		return d.endReply([]state.Input{listening, muted, source.Lower(state.SetThinking)}, e.Type == "wake_word_detected")
	case "stt_text", "thinking":
		return []state.Input{source.Raise(state.SetThinking), source.Lower(state.SetListening)}
	case "tts_speaking":
		d.speaking, d.stopping = true, false
		return []state.Input{source.Raise(state.SetSpeaking), source.Lower(state.SetListening), source.Lower(state.SetThinking)}
	case "tts_finished":
		// It can come before the sound ends, so it is the server's word and no player's report.
		return d.endReply([]state.Input{source.Lower(state.SetListening), source.Lower(state.SetThinking)}, d.stopping)
	case "timer_ringing":
		// The bell takes the player, and no tts_finished follows.
		return d.endReply(nil, false)
	case "idle":
		// Cancelling a timer says idle in the middle of a reply, so speaking is left to tts_finished.
		return []state.Input{source.Lower(state.SetListening), source.Lower(state.SetThinking)}
	case "pipeline_error":
		fault := state.Fault{Module: "lva", Code: "pipeline_error", Message: e.Data.Reason}
		return d.endReply([]state.Input{{Kind: state.Error, Fault: fault}, source.Lower(state.SetListening), source.Lower(state.SetThinking)}, false)
	}
	return nil
}

// endReply adds the end of the reply to inputs, if one is playing.
func (d *decoder) endReply(inputs []state.Input, cutShort bool) []state.Input {
	if !d.speaking {
		return inputs
	}
	d.speaking, d.stopping = false, false
	if cutShort {
		inputs = append(inputs, state.Input{Kind: state.Interrupt})
	}
	// tts_speaking comes before the audio is even fetched, and tts_finished before the player's buffer has run out.
	return append(inputs, state.Input{Kind: state.SetSpeaking, Unmeasured: true})
}

// stopRequested notes that stop_pipeline is being sent, since the server confirms it with a plain tts_finished.
func (d *decoder) stopRequested() { d.stopping = d.speaking }
