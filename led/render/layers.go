package render

import (
	"time"

	"agentd/light"
	"agentd/state"
)

// The perceived level under which each kind of picture does not sink.
const (
	listeningFloor = 0.45
	busyFloor      = 0.2
	standbyFloor   = 0.15
)

// layer is one thing that the LEDs can show.
type layer struct {
	Look
	// A layer is active while when holds, between from and until. Its pattern starts at from, and an until of 0 is no end.
	when        bool
	from, until time.Duration
	// The active layer with the highest priority is the picture.
	priority int
	// floor is the perceived level under which the pattern does not sink.
	floor float32
	// private layers say whether the microphone is live, so no brightness setting may hide them.
	private bool
	// mark, if set, gives the LEDs that the layer keeps on a strip while another layer covers it.
	mark func(count int) [2]int
	// lamp is the LED of its own that the layer may have. Without that LED, all lamps show the pattern allLamps, if set.
	lamp     Lamp
	allLamps Pattern
}

// updateLayers is the table of layers. The picture depends on nothing else, so no order of events can leave it wrong.
func (a *Animator) updateLayers() {
	scene, theme, layout := a.scene, &a.theme, a.layout
	pixels := layout.Lamps == nil
	strip, single := pixels && layout.Count > 1, pixels && layout.Count == 1
	listening := scene.State == state.Listening
	alsoListening := scene.Listening && !listening
	private := listening || alsoListening || scene.Muted

	// A single LED has no room for the mark of listening, so it moves like the state in the colour of listening.
	thinking, speaking, tinted := theme.Thinking, theme.Speaking, single && alsoListening
	if tinted {
		thinking.Color, speaking.Color = theme.Listening.Color, theme.Listening.Color
	}

	a.layers = append(a.layers[:0], []layer{{
		priority: 70, Look: theme.Error, when: a.flash.until > 0 && (theme.Error.Pattern != Off || !pixels),
		from: a.flash.from, until: a.flash.until, lamp: ErrorLamp, allLamps: Blink,
		floor: choose[float32](scene.State.Busy() || private, busyFloor, 0), private: pixels && private,
	}, {
		priority: 60, Look: theme.Listening, when: listening, from: a.stateSince,
		floor: listeningFloor, private: true, mark: listeningMark, lamp: Lamp(state.Listening),
	}, {
		priority: 60, Look: thinking, when: scene.State == state.Thinking, from: a.stateSince,
		floor: busyFloor, private: tinted, lamp: Lamp(state.Thinking),
	}, {
		priority: 60, Look: speaking, when: scene.State == state.Speaking, from: a.stateSince,
		floor: busyFloor, private: tinted, lamp: Lamp(state.Speaking),
	}, {
		priority: 50, Look: theme.Listening, when: alsoListening, from: a.stateSince,
		floor: listeningFloor, private: true, mark: listeningMark, lamp: Lamp(state.Listening),
	}, {
		// Offline covers muted only where muted keeps its mark.
		priority: choose(strip, 40, 20), Look: theme.Offline, when: scene.State == state.Offline, from: a.stateSince + OfflineDelay,
		floor: standbyFloor, lamp: Lamp(state.Offline), allLamps: Beacon,
	}, {
		priority: 30, Look: theme.Muted, when: scene.Muted, from: a.mutedSince, mark: mutedMark,
		floor: choose[float32](strip && theme.Muted.Pattern == Dots, 0, listeningFloor), private: true, lamp: MutedLamp, allLamps: Dots,
	}, {
		priority: 10, Look: glow(scene.Light), when: scene.Light.On && layout.Glows(), from: a.glowSince,
	}, {
		priority: 1, Look: theme.Idle, when: pixels || scene.State == state.Idle, from: a.stateSince, lamp: Lamp(state.Idle),
	}}...)
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (l *layer) active(now time.Duration) bool {
	return l.when && l.from <= now && (l.until == 0 || now < l.until)
}

// changesIn is how long until the layer begins or ends, or Never.
func (l *layer) changesIn(now time.Duration) time.Duration {
	switch {
	case l.when && now < l.from:
		return l.from - now
	case l.when && now < l.until:
		return l.until - now
	}
	return Never
}

// ringCount is the count from which a mark takes two opposite LEDs, so that a ring shows it from every side.
const ringCount = 8

func mutedMark(count int) [2]int { return [2]int{0, choose(count >= ringCount, count/2, 0)} }

// listeningMark lies as far from mutedMark as it can.
func listeningMark(count int) [2]int {
	if count >= ringCount {
		return [2]int{count / 4, count/4 + count/2}
	}
	return [2]int{(count + 1) / 2, (count + 1) / 2}
}

// glow moves more slowly than any state, so that it is not taken for one.
func glow(settings light.Settings) Look {
	look := Look{Pattern: Solid, Color: settings.Color}
	switch settings.Effect {
	case light.Breathe:
		look.Pattern, look.Period = Breathe, 6*time.Second
	case light.Blink:
		look.Pattern, look.Period = Blink, 2*time.Second
	case light.Spin:
		look.Pattern, look.Period = Spin, 4*time.Second
	case light.Solid:
	}
	return look
}
