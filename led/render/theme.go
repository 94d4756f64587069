package render

import (
	"time"

	"agentd/light"
	"agentd/state"
)

// Look is how one thing appears.
type Look struct {
	Pattern Pattern
	// Color2 shows where the pattern would be dark.
	Color, Color2 light.Color
	// Period is that of the pattern, or the length of all the Keyframes.
	Period    time.Duration
	Keyframes []Keyframe
}

// Theme is a Look for everything that the LEDs show.
type Theme struct {
	Idle, Listening, Thinking, Speaking, Muted, Offline, Error Look
	Timer, Paused, Ringing, Volume, SpeakerMuted               Look
	// Notices holds the looks that a notice can name by its ID.
	Notices map[string]Look
}

// noticePeriod is that of a notice that names a pattern and no look.
const noticePeriod = 1200 * time.Millisecond

// notice is the look that n names, changed by what n sets.
func (t *Theme) notice(n state.Notice) Look {
	look, named := t.Notices[n.ID]
	if !named {
		look = Look{Pattern: Solid, Color: t.Notices["message"].Color, Period: noticePeriod}
	}
	if n.HasColor {
		look.Color = light.Color{R: n.Color[0], G: n.Color[1], B: n.Color[2]}
	}
	switch pattern := Pattern(n.Pattern); {
	case pattern.drawsNotice():
		look.Pattern = pattern
	case n.HasProgress && look.Pattern != Off:
		// An arc is hard to read while it moves.
		look.Pattern = Solid
	}
	return look
}
