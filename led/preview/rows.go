package preview

import (
	"maps"
	"slices"
	"time"

	"agentd/led"
	"agentd/led/render"
	"agentd/light"
	"agentd/state"
)

// row is one look over time.
type row struct {
	name, note string
	// period is the time that the rings cover. The bands cover at least shortestBand.
	period time.Duration
	scene  led.Scene
	// ramp, if set, changes the scene as share goes from 0 to 1 along the row.
	ramp  func(scene *led.Scene, share float32)
	flash bool
}

const shortestBand = 3 * time.Second

func rows(theme render.Theme) []row {
	in := func(s state.State) led.Scene { return led.Scene{State: s, Light: light.Default()} }
	idle := func(shown state.Indicators) led.Scene {
		return led.Scene{State: state.Idle, Light: light.Default(), Indicators: shown}
	}
	timer := func(timer state.Timer) led.Scene { return idle(state.Indicators{Timer: timer, Timers: 1}) }
	muted := func(scene led.Scene) led.Scene {
		scene.Muted = true
		return scene
	}
	open, glow := in(state.Speaking), in(state.Idle)
	open.Listening, glow.Light.On = true, true
	const total = 10 * time.Minute

	all := []row{
		{name: "listening", period: theme.Listening.Period, scene: in(state.Listening)},
		{name: "thinking", period: theme.Thinking.Period, scene: in(state.Thinking)},
		{name: "speaking", note: "follows the voice", period: theme.Speaking.Period, scene: in(state.Speaking)},
		{name: "speaking", note: "microphone open", period: theme.Speaking.Period, scene: open},
		{name: "muted", period: theme.Muted.Period, scene: muted(in(state.Idle))},
		{name: "error", period: theme.Error.Period, scene: in(state.Idle), flash: true},
		{name: "offline", period: theme.Offline.Period, scene: in(state.Offline)},
		{name: "idle", note: "with the glow on", scene: glow},
		{name: "timer", note: "running", period: total, scene: timer(state.Timer{Total: total, Left: total})},
		{name: "timer", note: "running, while muted", scene: muted(timer(state.Timer{Total: total, Left: total / 3}))},
		{name: "timer", note: "paused", period: theme.Paused.Period, scene: timer(state.Timer{Total: total, Left: total * 2 / 3, Paused: true})},
		{name: "timer", note: "ringing", period: theme.Ringing.Period, scene: timer(state.Timer{Ringing: true})},
		{name: "volume", note: "going up", scene: idle(state.Indicators{VolumeKnown: true}), ramp: func(scene *led.Scene, share float32) {
			scene.Indicators.Volume.Value = 0.1 + 0.9*share
			scene.Indicators.VolumeChanges++
		}},
		{name: "speaker muted", scene: idle(state.Indicators{VolumeKnown: true})},
	}
	if theme.Idle.Pattern != render.Off {
		all = slices.Insert(all, 0, row{name: "idle", period: theme.Idle.Period, scene: in(state.Idle)})
	}
	for _, id := range slices.Sorted(maps.Keys(theme.Notices)) {
		all = append(all, row{name: id, note: "a notice", period: theme.Notices[id].Period, scene: idle(state.Indicators{Notice: state.Notice{ID: id}})})
	}
	return append(all, row{
		name: "updating", note: "a notice with progress", scene: idle(state.Indicators{Notice: state.Notice{ID: "updating", HasProgress: true}}),
		ramp: func(scene *led.Scene, share float32) { scene.Indicators.Notice.Progress = share },
	})
}

// film returns count frames, spread evenly over length.
func (r row) film(animator *render.Animator, count int, length time.Duration) []led.Frame {
	animator.Show(0, r.scene)
	if r.flash {
		animator.Flash(0)
	}
	var start time.Duration
	if r.scene.State == state.Offline {
		start = render.OfflineDelay
	}
	frames := make([]led.Frame, count)
	for i := range frames {
		now := start + length*time.Duration(i)/time.Duration(count)
		if r.ramp != nil {
			r.ramp(&r.scene, float32(i)/float32(count-1))
			animator.Show(now, r.scene)
		}
		frame, _ := animator.Draw(now)
		frames[i] = slices.Clone(frame)
	}
	return frames
}
