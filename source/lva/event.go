package lva

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// event is the known fields of an event, and its echo.
type event struct {
	Type string    `json:"event"`
	Data eventData `json:"data,omitzero"`
	// speechLimit is worked out from a reply's text, even when that is not kept.
	speechLimit time.Duration
}

type eventData struct {
	Muted        *bool           `json:"muted,omitempty"`
	HAConnected  *bool           `json:"ha_connected,omitempty"`
	Status       string          `json:"status,omitempty"`
	Text         string          `json:"text,omitempty"`
	Reason       string          `json:"reason,omitempty"`
	Volume       *float64        `json:"volume,omitempty"`
	ID           protocol.EchoID `json:"id,omitzero"`
	Name         string          `json:"name,omitempty"`
	TotalSeconds int64           `json:"total_seconds,omitempty"`
	SecondsLeft  *int64          `json:"seconds_left,omitempty"`
}

// readEvent returns protocol.ErrUnknown for an event that means nothing here.
func readEvent(text string, transcripts bool) (event, error) {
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
		e.Data.ID, e.Data.Name = protocol.EchoID(source.TimerID(data)), source.TimerName(data, transcripts)
		e.Data.TotalSeconds, e.Data.SecondsLeft = source.Seconds(data, "total_seconds"), new(source.Seconds(data, "seconds_left"))
	case "muted":
		e.Data.Muted = new(data.Bool("muted") || !data.Has("muted"))
	case "zeroconf":
		e.Data.Status = source.PlainName(data, "status")
	case "stt_text":
		e.Data.Text = data.Words("text", transcripts)
	case "tts_text":
		e.Data.Text, e.speechLimit = data.Words("text", transcripts), speechLimit(data.Value("text").Str)
	case "pipeline_error":
		e.Data.Reason = data.Text("reason")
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

func (data eventData) fault() state.Fault {
	return state.Fault{Module: "lva", Code: "pipeline_error", Message: data.Reason}
}

func (e event) message(inputs []state.Input) protocol.Message {
	message := protocol.Message{Type: "lva." + e.Type, Inputs: inputs, Echo: protocol.Echo(e)}
	if e.Type == "pipeline_error" {
		message.Echo, message.FullEcho = protocol.ErrorEchoes(e.Data.fault(), func(fault state.Fault) event {
			return event{Type: e.Type, Data: eventData{Reason: fault.Message}}
		})
	}
	return message
}

func (data eventData) timer() state.Timer {
	left := time.Duration(*data.SecondsLeft) * time.Second
	return state.Timer{ID: string(data.ID), Name: data.Name, Total: max(time.Duration(data.TotalSeconds)*time.Second, left), Left: left}
}
