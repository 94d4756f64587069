package lva

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"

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
	Muted        *bool    `json:"muted,omitempty"`
	HAConnected  *bool    `json:"ha_connected,omitempty"`
	Status       string   `json:"status,omitempty"`
	Text         string   `json:"text,omitempty"`
	Reason       string   `json:"reason,omitempty"`
	Volume       *float64 `json:"volume,omitempty"`
	ID           string   `json:"id,omitempty"`
	Name         string   `json:"name,omitempty"`
	TotalSeconds int64    `json:"total_seconds,omitempty"`
	SecondsLeft  *int64   `json:"seconds_left,omitempty"`
}

// decoder turns the events of one connection into messages. It is pure: time is given to it.
type decoder struct {
	transcripts bool

	replayUntil time.Duration
	muted       bool
	chiming     bool // the wake chime plays, and listening has yet to come
	listening   bool // from the wake word on
	thinking    bool
	speaking    bool
	stopping    bool // stop_pipeline was sent during this reply
	stopReply   bool // stop_pipeline was sent during this turn, before its reply
	turnCut     bool // a bell took the player from a turn, which the assistant then never ends

	timers timers
	// bellSilenced is set when a chime or a reply has taken the player from a bell, which the assistant still counts as ringing.
	bellSilenced bool
	// idleDue is set when the next idle belongs to a turn's end or an unmute, and so says nothing of timers.
	idleDue         bool
	stopAnswerUntil time.Duration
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
	inputs := append(d.timerInputs(now, e, replayed), d.inputs(e)...)
	if e.Data.Volume != nil {
		inputs = append(inputs, state.Input{Kind: state.SetVolume, Volume: state.Volume{Value: float32(*e.Data.Volume)}})
	}
	d.followTurn(e.Type, inputs)
	return protocol.Message{Type: "lva." + e.Type, Inputs: inputs, Echo: protocol.Echo(e)}, nil
}

// followTurn remembers how far the turn has come.
func (d *decoder) followTurn(eventType string, inputs []state.Input) {
	if eventType == "wake_word_detected" || eventType == "listening" && !d.chiming {
		d.stopReply = false // this is a new turn
	}
	for _, input := range inputs {
		switch {
		case input.Kind == state.SetListening:
			d.listening, d.chiming = input.On, input.On && eventType == "wake_word_detected"
		case input.Kind == state.SetThinking:
			d.thinking = input.On
		case input.Kind == state.SetLink && !input.On:
			d.chiming, d.listening, d.thinking = false, false, false
		}
	}
}

// expire gives up on the timers whose next event has not come.
func (d *decoder) expire(now time.Duration) protocol.Message {
	return protocol.Message{Type: "lva.timeout", Inputs: d.timers.expire(now)}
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
	case "wake_word_detected", "listening", "thinking", "tts_speaking", "tts_finished", "idle", "disconnected":
	case "snapshot":
		e.Data.Muted = new(data.Bool("muted"))
		e.Data.HAConnected = new(data.Bool("ha_connected") || !data.Has("ha_connected"))
		e.Data.Volume = readVolume(data)
	case "volume_changed":
		if e.Data.Volume = readVolume(data); e.Data.Volume == nil {
			data.Fail("volume", "want a number from 0 to 1")
		}
	case "timer_ticking", "timer_updated", "timer_ringing":
		e.Data.ID, e.Data.Name = source.TimerID(data), source.TimerName(data, d.transcripts)
		e.Data.TotalSeconds, e.Data.SecondsLeft = source.Seconds(data, "total_seconds"), new(source.Seconds(data, "seconds_left"))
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

// readVolume gives nil for anything but a number from 0 to 1.
func readVolume(data protocol.Object) *float64 {
	if volume := data.Value("volume"); volume.Type == gjson.Number && volume.Num >= 0 && volume.Num <= 1 {
		return &volume.Num
	}
	return nil
}

func (data eventData) timer() state.Timer {
	left := time.Duration(*data.SecondsLeft) * time.Second
	return state.Timer{ID: data.ID, Name: data.Name, Total: max(time.Duration(data.TotalSeconds)*time.Second, left), Left: left}
}

// timerInputs is what an event means for the timers. Whatever takes the player from a bell ends it, with no word of that.
func (d *decoder) timerInputs(now time.Duration, e event, replayed bool) []state.Input {
	switch e.Type {
	case "timer_ticking", "timer_updated":
		return d.timers.set(now, e.Data.timer(), e.Type == "timer_updated")
	case "timer_ringing":
		d.turnCut = d.speaking || d.chiming
		if replayed {
			return d.timers.ring(e.Data.timer(), now+replayedRingLimit)
		}
		return d.timers.ring(e.Data.timer(), now+ringLimit)
	case "tts_finished":
		d.idleDue = true
	case "muted":
		d.idleDue, d.bellSilenced = !*e.Data.Muted, d.bellSilenced || d.timers.ringing()
		return d.timers.endBell()
	case "tts_speaking":
		d.idleDue, d.bellSilenced = false, d.bellSilenced || d.timers.ringing()
		return d.timers.endBell()
	case "wake_word_detected", "listening":
		d.idleDue, d.bellSilenced = false, false
		return d.timers.endBell()
	case "disconnected":
		d.bellSilenced = false
		return d.timers.disconnect()
	case "idle":
		return d.idle(now)
	}
	return nil
}

// idle works out which of its four meanings an idle has. None of them changes the turn, which tts_finished ends.
func (d *decoder) idle(now time.Duration) []state.Input {
	switch {
	case d.idleDue:
		d.idleDue = false
	case now < d.stopAnswerUntil:
		d.stopAnswerUntil = 0
	case d.timers.ringing():
		return d.timers.endBell()
	default:
		return d.timers.cancel()
	}
	return nil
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
		// The bell takes the player, and no tts_finished follows. After the wake chime, no microphone opens.
		if d.chiming {
			return []state.Input{source.Lower(state.SetListening)}
		}
		return d.endReply(nil, false)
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
