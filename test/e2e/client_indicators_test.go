package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func clientIndicators(t *testing.T, d *testbed.Daemon, app *clientApp) {
	events := d.Watch()
	app.do("link on", "volume 0.4", "volume 0", "pause 120.5", "updating 0.25", "notice Doorbell", "press double")
	assert.Equal(t, &protocol.Volume{Muted: true}, events.Await(state.VolumeChanged).Volume)
	assert.Equal(t, state.Double, events.Await(state.ButtonPressed).Gesture)
	status := d.Status()
	assert.Equal(t, []protocol.Timer{{ID: "tea", TotalS: 300, LeftS: 120.5, Paused: true}}, status.Timers)
	require.Len(t, status.Notices, 2)
	assert.InDelta(t, 150, status.Notices[0].Seconds, testbed.Patience.Seconds())
	status.Notices[0].Seconds = 0
	assert.Equal(t, []protocol.Notice{
		{ID: "doorbell", Pattern: "blink", Color: status.Notices[0].Color, Priority: 1}, {ID: "updating", Progress: new(float32(0.25))},
	}, status.Notices)
	assert.NotEmpty(t, status.Notices[0].Color)

	app.do("clear doorbell", "volume 0.4", "timer 200")
	d.Kill()
	d.Start()
	status = d.AwaitStatus(func(s protocol.Status) bool { return len(s.Timers) == 1 })
	assert.InDelta(t, 200, status.Timers[0].LeftS, testbed.Patience.Seconds())
	assert.Equal(t, &protocol.Volume{Value: 0.4}, status.Volume)
	assert.Equal(t, []protocol.Notice{{ID: "updating", Progress: new(float32(0.25))}}, status.Notices)

	app.do("timer -1")
	app.output.Await(t, "payload.left_s: want a number")
}

func clientActions(t *testing.T, d *testbed.Daemon, app *clientApp) {
	events := d.Watch()
	app.do("link on", "timer 0", "ring", "press single")
	events.Await(state.TimerRinging)
	assert.Equal(t, state.RingStopped, events.Await(state.TimerEnded).Reason)
	app.output.Await(t, "event timer_stop_requested")
	for _, action := range state.Actions() {
		d.Send(`{"event_type":"` + string(action) + `.requested"}`)
		app.output.Await(t, "event "+string(action.Event()))
	}
	events.Await("muted")
	events.Await("unmuted")

	count := func(event string, want int) {
		testbed.Until(t, func() bool { return strings.Count(app.output.String(), "event "+event+"\n") == want }, app.output.String)
	}
	d.Send(`{"event_type":"listen.requested"}`)
	count("listen_requested", 2)
	count("listen_stop_requested", 1)
	d.Kill()
	count("listen_stop_requested", 2) // a daemon that has gone cannot tell of the button's release
}
