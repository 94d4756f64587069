package protocol

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentd/internal/color"
	"agentd/state"
)

// MaxPriority bounds a notice's priority, above and below zero.
const MaxPriority = 1000

// Timer is a timer in a line, an event or the status.
type Timer struct {
	ID string `json:"id,omitempty"`
	// Name is something that a person said.
	Name    string  `json:"name,omitempty"`
	TotalS  float64 `json:"total_s"`
	LeftS   float64 `json:"left_s"`
	Paused  bool    `json:"paused,omitempty"`
	Ringing bool    `json:"ringing,omitempty"`
}

// NewTimer describes a timer for publishing, and so leaves out an id that is not plain.
func NewTimer(t state.Timer) Timer {
	return Timer{PlainID(t.ID), t.Name, seconds(t.Total), seconds(t.Left), t.Paused, t.Ringing}
}

// Volume is the speaker's volume in a line, an event or the status.
type Volume struct {
	Value float32 `json:"value"`
	Muted bool    `json:"muted"`
}

// Notice is the payload of notice.show.
type Notice struct {
	ID       string   `json:"id"`
	Pattern  string   `json:"pattern,omitempty"`
	Color    string   `json:"color,omitempty"`
	Progress *float32 `json:"progress,omitempty"`
	Seconds  float64  `json:"seconds,omitempty"`
	Priority int      `json:"priority,omitempty"`
}

// NewNotice describes a notice.
func NewNotice(n state.Notice) Notice {
	notice := Notice{ID: n.ID, Pattern: n.Pattern, Seconds: seconds(n.Lasts), Priority: n.Priority}
	if n.HasColor {
		notice.Color = color.Hex(n.Color)
	}
	if n.HasProgress {
		notice.Progress = &n.Progress
	}
	return notice
}

// DecodeNotice reads the payload of notice.show.
func DecodeNotice(payload Object) (state.Notice, error) {
	notice := decodeNotice(payload)
	return notice, payload.Err()
}

func decodeNotice(payload Object) state.Notice {
	n := state.Notice{
		ID:          decodeNoticeID(payload),
		Pattern:     choice(payload, "pattern", state.NoticePatterns()),
		Progress:    float32(payload.Number("progress", 0, 1)),
		HasProgress: payload.Has("progress"),
		Lasts:       duration(payload, "seconds"),
		Priority:    int(payload.Number("priority", -MaxPriority, MaxPriority)),
	}
	if text := payload.String("color"); text != "" {
		if n.Color, n.HasColor = color.Parse(text); !n.HasColor {
			payload.Fail("color", `want "#rrggbb", or one of `+color.Names)
		}
	}
	return n
}

// decodeNoticeID ignores letter case, since people type these ids, and they name the theme's looks.
func decodeNoticeID(payload Object) string {
	return limitedID(payload, strings.ToLower(strings.TrimSpace(payload.Require("id").ID("id"))), state.MaxNoticeID)
}

func decodeTimer(kind state.Kind, payload Object) state.Timer {
	if kind == state.ClearTimer && !payload.Has("id") && payload.Bool("all") {
		return state.Timer{}
	}
	t := state.Timer{ID: limitedID(payload, payload.Require("id").ID("id"), state.MaxTimerText)}
	if kind == state.SetTimer || kind == state.RingTimer {
		t.Name, t.Total = Clip(payload.String("name"), state.MaxTimerText), duration(payload, "total_s")
	}
	if kind == state.SetTimer {
		t.Left, t.Paused = t.Total, payload.Bool("paused")
		if payload.Has("left_s") || !payload.Has("total_s") {
			t.Left = duration(payload.Require("left_s"), "left_s")
		}
	}
	return t
}

func decodeVolume(payload Object) state.Volume {
	return state.Volume{Value: float32(payload.Require("value").Number("value", 0, 1)), Muted: payload.Bool("muted")}
}

func limitedID(payload Object, id string, limit int) string {
	if id == "" || len(id) > limit {
		payload.Fail("id", fmt.Sprintf("want 1 to %d bytes", limit))
	}
	return id
}

// choice reads one of a few words, in any letter case. It gives "" if the field is missing or empty.
func choice[T ~string](o Object, key string, choices []T) T {
	word := T(strings.ToLower(strings.TrimSpace(o.String(key))))
	if word != "" && !slices.Contains(choices, word) {
		names := make([]string, len(choices))
		for i, name := range choices {
			names[i] = string(name)
		}
		o.Fail(key, "want one of "+strings.Join(names, ", "))
	}
	return word
}

// duration reads seconds, to the millisecond. Only zero gives zero, which means no end for a notice.
func duration(o Object, key string) time.Duration {
	s := o.Number(key, 0, state.Longest.Seconds())
	if s == 0 {
		return 0
	}
	return time.Duration(max(1, math.Round(s*1000))) * time.Millisecond
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
