package render

import (
	"slices"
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
	// The active layer with the highest priority is the picture. One of priority 0 is only ever a mark.
	priority int
	// floor is the perceived level under which the pattern does not sink.
	floor float32
	// private layers say whether the microphone is live, so no brightness setting may hide them.
	private bool
	// urgent layers keep the same least brightness as private ones.
	urgent bool
	// yields lets the LEDs beside the mark of muted go dark. An arc does not, since a gap would change what it says.
	yields bool
	// guarded layers cannot show the colours of listening and muted.
	guarded bool
	// oneColor makes keyframes give only the levels of Color.
	oneColor bool
	// glow layers take the glow's brightness.
	glow bool
	// arc, if set, is the part of the LEDs that the pattern keeps to. With countdown, it is the timer's time left.
	arc       arc
	countdown bool
	// mark, if set, gives the LEDs that the layer keeps on a strip while another layer covers it.
	mark func(count int) [2]int
	// roomy layers can spare an LED of a short strip for a mark that is not private.
	roomy bool
	// lamp is the LED of its own that the layer may have. Without that LED, all lamps show the pattern allLamps, if set.
	lamp     Lamp
	allLamps Pattern
}

// updateLayers is the table of layers. The picture depends on nothing else, so no order of events can leave it wrong.
func (a *Animator) updateLayers() {
	a.layers = a.layers[:0]
	// Marks are drawn in the table's order, so those of listening and muted come last.
	a.addIndicatorLayers()
	a.addStateLayers()
	a.layers = slices.DeleteFunc(a.layers, func(l layer) bool { return !l.when })
}

func (a *Animator) addStateLayers() {
	scene, theme, layout := a.scene, &a.theme, a.layout
	pixels := layout.Lamps == nil
	listening := scene.State == state.Listening
	alsoListening := scene.Listening && !listening
	private := listening || alsoListening || scene.Muted

	// A single LED has no room for the mark of listening, so it moves like the state in the colour of listening.
	thinking, speaking, tinted := theme.Thinking, theme.Speaking, layout.single() && alsoListening
	if tinted {
		thinking.Color, speaking.Color = theme.Listening.Color, theme.Listening.Color
		thinking.Color2, speaking.Color2 = light.Color{}, light.Color{}
	}
	// Keyframes mean little without colour and dimming, so there these two keep the patterns that people know.
	open, muted := theme.Listening, theme.Muted
	if open.Pattern == Keyframes && !layout.Glows() {
		open.Pattern = Breathe
	}
	if muted.Pattern == Keyframes && !layout.Glows() {
		muted.Pattern, muted.Period = Dots, 5*time.Second
	}

	a.layers = append(a.layers, []layer{{
		priority: 100, Look: theme.Error, when: a.flash.until > 0 && (theme.Error.Pattern != Off || !pixels),
		from: a.flash.from, until: a.flash.until, lamp: ErrorLamp, allLamps: Blink,
		floor: choose[float32](scene.State.Busy() || private, busyFloor, 0), private: pixels && private,
	}, {
		priority: 90, Look: open, when: listening, from: a.stateSince,
		floor: listeningFloor, private: true, oneColor: true, mark: listeningMark, lamp: Lamp(state.Listening),
	}, {
		priority: 80, Look: thinking, when: scene.State == state.Thinking, from: a.stateSince,
		floor: busyFloor, private: tinted, oneColor: tinted, lamp: Lamp(state.Thinking),
	}, {
		priority: 80, Look: speaking, when: scene.State == state.Speaking, from: a.stateSince,
		floor: busyFloor, private: tinted, oneColor: tinted, lamp: Lamp(state.Speaking),
	}, {
		priority: 70, Look: open, when: alsoListening, from: a.stateSince,
		floor: listeningFloor, private: true, oneColor: true, mark: listeningMark, lamp: Lamp(state.Listening),
	}, {
		priority: 40, Look: theme.Offline, when: scene.State == state.Offline, from: a.stateSince + OfflineDelay,
		floor: standbyFloor, roomy: true, lamp: Lamp(state.Offline), allLamps: Beacon,
	}, {
		// Only a turn covers muted where it cannot keep its mark.
		priority: choose(layout.strip(), 30, 68), Look: muted, when: scene.Muted, from: a.mutedSince, mark: mutedMark,
		floor: choose[float32](layout.strip() && muted.Pattern == Dots, 0, listeningFloor), private: true, oneColor: true,
		roomy: muted.Pattern == Dots, lamp: MutedLamp, allLamps: Dots,
	}, {
		priority: 10, Look: glow(scene.Light), when: scene.Light.On && layout.Glows(), from: a.glowSince, glow: true, roomy: true,
	}, {
		priority: 1, Look: theme.Idle, when: pixels || scene.State == state.Idle, from: a.stateSince, roomy: true, lamp: Lamp(state.Idle),
	}}...)
}

func (a *Animator) addIndicatorLayers() {
	shown, theme, layout, times := &a.scene.Indicators, &a.theme, a.layout, &a.times
	ringing := shown.Timers > 0 && shown.Timer.Ringing
	silent := shown.VolumeKnown && (shown.Volume.Muted || shown.Volume.Value == 0)
	_, arcCount := a.arcLEDs()

	volume := shareArc(shown.Volume.Value, arcCount)
	if shown.Volume.Muted {
		volume.lit = 0
	}
	// An empty arc would darken a single LED, and hide its blink for a muted speaker.
	markOnly := silent && layout.single() && layout.Glows()
	speakerMuted := theme.SpeakerMuted
	if layout.single() && speakerMuted.Pattern != Off {
		speakerMuted.Pattern = Beacon
	}
	notice := a.noticeLayer(arcCount)
	standing := shown.Notice.Lasts == 0 && !shown.Notice.HasProgress

	for _, l := range [...]layer{{
		// People change the volume while the agent speaks, so it covers a turn where the marks can stay.
		priority: choose(layout.strip(), 85, 65), Look: theme.Volume, when: times.volume.happened && !markOnly,
		from: a.start(times.volume), until: times.volume.at + VolumeTime, arc: volume, roomy: silent, guarded: true, allLamps: Beacon,
	}, {
		priority: 60, Look: theme.Ringing, when: ringing, from: a.start(times.timer), guarded: true, allLamps: Blink,
		urgent: true, yields: true,
	},
		notice.ranked(50, choose(standing, times.leadUntil, 0)),
		{
			priority: 46, Look: choose(shown.Timer.Paused, theme.Paused, theme.Timer), when: shown.Timers > 0 && !ringing,
			from: a.start(times.timer), countdown: true, guarded: true,
		},
		notice.ranked(43, 0),
		{
			priority: choose(layout.single(), 5, 0), Look: speakerMuted, when: silent, from: a.start(times.volume), guarded: true,
			mark: speakerMark,
		},
	} {
		// An indicator that is dimmed to nothing must not darken what is under it.
		if l.when = l.when && l.Pattern != Off && a.gain(&l) > 0; !layout.Glows() {
			a.makePlain(&l)
		}
		a.layers = append(a.layers, l)
	}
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

// speakerMark lies where an arc ends. On a short strip it lies between the other two marks.
func speakerMark(count int) [2]int {
	place := choose(count >= ringCount, count-1, 1)
	return [2]int{place, place}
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
