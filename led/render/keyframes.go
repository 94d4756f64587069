package render

import (
	"time"

	"agentd/light"
)

// Keyframe is one picture of an animation. It holds, and then fades into the next.
type Keyframe struct {
	// Colors share the LEDs equally, in order.
	Colors     []light.Color
	Hold, Fade time.Duration
}

// keyframeAt finds the keyframe at a phase of the period. The motion's turn is how far it has faded.
func (l *Look) keyframeAt(phase time.Duration) motion {
	i := 0
	for ; phase >= l.Keyframes[i].Hold+l.Keyframes[i].Fade; i++ {
		phase -= l.Keyframes[i].Hold + l.Keyframes[i].Fade
	}
	switch key := l.Keyframes[i]; {
	case len(l.Keyframes) == 1:
		return motion{holds: Never}
	case phase < key.Hold:
		return motion{keyframe: i, holds: key.Hold - phase}
	default:
		return motion{keyframe: i, turn: float32(phase-key.Hold) / float32(key.Fade), holds: min(step, key.Hold+key.Fade-phase)}
	}
}

// keyframeColor is the colour of LED i of count.
func (l *Look) keyframeColor(m motion, i, count int) light.Color {
	from, to := l.Keyframes[m.keyframe].Colors, l.Keyframes[(m.keyframe+1)%len(l.Keyframes)].Colors
	return blend(from[i*len(from)/count], to[i*len(to)/count], m.turn)
}
