package lva

import (
	"fmt"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// replayWindow is how soon after its snapshot the server repeats its last state, however old that is.
const replayWindow = 500 * time.Millisecond

// lvaEvent is the known fields of an event, and its echo.
type lvaEvent struct {
	Type string  `json:"event"`
	Data lvaData `json:"data,omitzero"`
}

type lvaData struct {
	Muted       *bool  `json:"muted,omitempty"`
	HAConnected *bool  `json:"ha_connected,omitempty"`
	Status      string `json:"status,omitempty"`
	Text        string `json:"text,omitempty"`
	Reason      string `json:"reason,omitempty"`
}

// lvaDecoder turns the events of one connection into messages. It is pure: time is given to it.
type lvaDecoder struct {
	transcripts bool

	replayUntil time.Duration
	muted       bool
	speaking    bool
	stopping    bool // stop_pipeline was sent during this reply
}

// decode returns protocol.ErrUnknown for an event that means nothing here.
func (d *lvaDecoder) decode(now time.Duration, text string) (protocol.Message, error) {
	replayed := now < d.replayUntil
	d.replayUntil = 0
	event, err := d.read(text)
	if err != nil {
		return protocol.Message{}, err
	}
	switch {
	case event.Type == "snapshot":
		d.replayUntil = now + replayWindow
	case event.Type == "pipeline_error" && replayed:
		return protocol.Message{}, protocol.ErrUnknown
	}
	return protocol.Message{Type: "lva." + event.Type, Inputs: d.inputs(event), Echo: protocol.Echo(event)}, nil
}

func (d *lvaDecoder) read(text string) (lvaEvent, error) {
	line, err := protocol.Parse(text)
	if err != nil {
		return lvaEvent{}, err
	}
	event := lvaEvent{Type: line.Require("event").String("event")}
	if err := line.Err(); err != nil {
		return lvaEvent{}, err
	}
	switch data := line.Object("data"); event.Type {
	case "wake_word_detected", "listening", "thinking", "tts_speaking", "tts_finished", "idle", "timer_ringing", "disconnected":
	case "snapshot":
		event.Data.Muted = new(data.Bool("muted"))
		event.Data.HAConnected = new(data.Bool("ha_connected") || !data.Has("ha_connected"))
	case "muted":
		event.Data.Muted = new(data.Bool("muted") || !data.Has("muted"))
	case "zeroconf":
		event.Data.Status = protocol.Clip(data.String("status"), maxName)
	case "stt_text", "tts_text":
		event.Data.Text = data.Words("text", d.transcripts)
	case "pipeline_error":
		event.Data.Reason = protocol.ErrorText(data.String("reason"))
	default:
		return lvaEvent{}, protocol.ErrUnknown
	}
	if err := line.Err(); err != nil {
		return lvaEvent{}, fmt.Errorf("%s: %w", event.Type, err)
	}
	return event, nil
}

func (d *lvaDecoder) inputs(event lvaEvent) []state.Input {
	switch event.Type {
	case "snapshot":
		d.muted = *event.Data.Muted
		return []state.Input{{Kind: state.SetLink, On: *event.Data.HAConnected}, {Kind: state.SetMuted, On: d.muted}}
	case "zeroconf":
		if event.Data.Status == "connected" {
			return []state.Input{raise(state.SetLink)}
		}
	case "disconnected":
		d.speaking, d.stopping = false, false
		return []state.Input{lower(state.SetLink)}
	case "muted":
		// Either way a chime takes the player from the reply.
		d.muted = *event.Data.Muted
		return d.endReply([]state.Input{{Kind: state.SetMuted, On: d.muted}, lower(state.SetListening)}, d.stopping)
	case "wake_word_detected", "listening":
		// A conversation that continues into a mute says listening, opens no microphone, and says no more.
		// A reply that is still playing has just been replaced by the wake chime.
		listening := state.Input{Kind: state.SetListening, On: !d.muted}
		return d.endReply([]state.Input{listening, lower(state.SetThinking)}, event.Type == "wake_word_detected")
	case "stt_text", "thinking":
		return []state.Input{raise(state.SetThinking), lower(state.SetListening)}
	case "tts_speaking":
		d.speaking, d.stopping = true, false
		return []state.Input{raise(state.SetSpeaking), lower(state.SetListening), lower(state.SetThinking)}
	case "tts_finished":
		// It can come before the sound ends, so it is the server's word and no player's report.
		return d.endReply([]state.Input{lower(state.SetListening), lower(state.SetThinking)}, d.stopping)
	case "timer_ringing":
		// The bell takes the player, and no tts_finished follows.
		return d.endReply(nil, false)
	case "idle":
		// Cancelling a timer says idle in the middle of a reply, so speaking is left to tts_finished.
		return []state.Input{lower(state.SetListening), lower(state.SetThinking)}
	case "pipeline_error":
		fault := state.Fault{Module: "lva", Code: "pipeline_error", Message: event.Data.Reason}
		return d.endReply([]state.Input{{Kind: state.Error, Fault: fault}, lower(state.SetListening), lower(state.SetThinking)}, false)
	}
	return nil
}

// endReply adds the end of the reply to inputs, if one is playing.
func (d *lvaDecoder) endReply(inputs []state.Input, cutShort bool) []state.Input {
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
func (d *lvaDecoder) stopRequested() { d.stopping = d.speaking }
