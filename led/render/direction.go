package render

import "agentd/state"

const (
	// agreeDegrees is how near two readings in a row must lie to be believed, since a single one may be an echo.
	agreeDegrees = 20
	// slackDegrees is how far a talker may be past the edge of an LED before the next one takes over.
	slackDegrees = 8

	// The levels of the LEDs beside the talker's, and the share of the pattern that the others keep above their floor.
	besideTalker   = 0.6
	awayFromTalker = 0.25
)

// talker is where the voice comes from. The zero value is nowhere.
type talker struct {
	// led is counted as wired, since the microphones turn with the ring and Rotation does not move them.
	led   int
	known bool
	// last is the previous reading, if heard is set.
	last  float64
	heard bool
}

// Points reports whether the scene's picture is that of listening, and so can point at the talker.
func (a *Animator) Points() bool {
	scene := &a.scene
	return a.layout.strip() && !scene.Muted && (scene.State == state.Listening || scene.Listening && !scene.State.Busy())
}

// Point takes a reading of the talker's angle, from 0 to 359 degrees, counted from LED 0 towards LED 1.
// It reports whether the picture has changed. The talker is forgotten when listening ends.
func (a *Animator) Point(degrees int) (moved bool) {
	if !a.Points() {
		return false
	}
	t, angle, each := &a.talker, float64(degrees), 360/float64(a.layout.Count)
	believed := t.heard && degreesApart(angle, t.last) <= agreeDegrees
	t.last, t.heard = angle, true
	if !believed || t.known && degreesApart(angle, float64(t.led)*each) <= each/2+slackDegrees {
		return false
	}
	t.led, t.known = int(angle/each+0.5)%a.layout.Count, true
	return true
}

// towardsTalker changes the level that a layer gives its place i, so that listening is brightest at the talker.
func (a *Animator) towardsTalker(l *layer, i int, level float32) float32 {
	if !a.talker.known || l.lamp != Lamp(state.Listening) {
		return level
	}
	count := a.layout.Count
	switch (i + a.layout.Rotation + count - a.talker.led) % count {
	case 0:
		return 1
	case 1, count - 1:
		return besideTalker
	}
	return level * awayFromTalker
}
