package state_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/state"
)

func timerStep(kind state.Kind, at int64, timer state.Timer) step {
	return step{at, state.Input{Source: "app", Kind: kind, Timer: timer}}
}

func setTimer(at int64, id string, leftS time.Duration) step {
	return timerStep(state.SetTimer, at, state.Timer{ID: id, Left: leftS * time.Second})
}

func pauseTimer(at int64, id string, leftS time.Duration) step {
	return timerStep(state.SetTimer, at, state.Timer{ID: id, Left: leftS * time.Second, Paused: true})
}

func ring(at int64, id string) step { return timerStep(state.RingTimer, at, state.Timer{ID: id}) }
func clearTimer(at int64, id string) step {
	return timerStep(state.ClearTimer, at, state.Timer{ID: id})
}
func ofApp(at int64, kind state.Kind) step { return step{at, state.Input{Source: "app", Kind: kind}} }

func volume(at int64, value float32, muted bool) step {
	return step{at, state.Input{Source: "app", Kind: state.SetVolume, Volume: state.Volume{Value: value, Muted: muted}}}
}

func show(at int64, id string, priority int, lastsS time.Duration) step {
	return step{at, state.Input{Source: "app", Kind: state.ShowNotice, Notice: state.Notice{ID: id, Priority: priority, Lasts: lastsS * time.Second}}}
}

func clearNotice(at int64, id string) step {
	return step{at, state.Input{Kind: state.ClearNotice, Notice: state.Notice{ID: id}}}
}

func by(source state.Source, s step) step { s.Source = source; return s }

func applied(steps ...step) *state.Machine {
	machine := state.New(&speaker{}, maxTail)
	for _, s := range steps {
		machine.Apply(time.Duration(s.at)*ms, s.Input)
	}
	return machine
}

// changes tells each new version of the indicators, up to the last deadline, as in "1000 door".
func changes(steps []step, tell func(state.Indicators) string) string {
	machine, version := applied(), uint64(0)
	var parts []string
	look := func(at time.Duration) {
		if now := machine.Indicators(at); now.Version != version {
			version, parts = now.Version, append(parts, strings.TrimSpace(fmt.Sprint(at.Milliseconds(), " ", tell(now))))
		}
	}
	advance := func(to time.Duration) {
		for due := machine.Deadline(); due < to; due = machine.Deadline() {
			machine.Advance(due)
			look(due)
		}
	}
	for _, s := range steps {
		at := time.Duration(s.at) * ms
		advance(at)
		machine.Apply(at, s.Input)
		look(at)
	}
	advance(state.Never)
	return strings.Join(parts, ", ")
}

func TestTimerEvents(t *testing.T) {
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"set, rung and stopped":   {[]step{setTimer(0, "a", 60), ring(60100, "a"), ring(61000, "a"), clearTimer(65000, "a")}, "0 started a, 60100 ringing a, 65000 ended a cleared"},
		"nobody stops it":         {[]step{ring(1000, "a"), ring(500000, "a")}, "1000 ringing a, 901000 ended a rang_out"},
		"never rung":              {[]step{setTimer(0, "a", 60)}, "0 started a, 70000 ended a never_rang"},
		"made longer":             {[]step{setTimer(0, "a", 60), setTimer(30000, "a", 90)}, "0 started a, 130000 ended a never_rang"},
		"paused":                  {[]step{setTimer(0, "a", 60), pauseTimer(20000, "a", 40)}, "0 started a"},
		"paused and resumed":      {[]step{pauseTimer(0, "a", 40), setTimer(500000, "a", 40)}, "0 started a, 550000 ended a never_rang"},
		"a tick after the ring":   {[]step{ring(0, "a"), setTimer(10, "a", 0)}, "0 ringing a, 900000 ended a rang_out"},
		"snoozed":                 {[]step{ring(0, "a"), pauseTimer(10, "a", 5)}, "0 ringing a, 10 ended a restarted, 10 started a"},
		"an unknown one cleared":  {[]step{clearTimer(0, "a")}, ""},
		"the link or a turn ends": {[]step{pauseTimer(0, "a", 9), ofApp(1, state.Clear), ofApp(2, state.SetLink), ofApp(3, state.ReleaseLink)}, "0 started a"},
		"the app goes":            {[]step{ring(0, "a"), by("other", pauseTimer(0, "b", 9)), ofApp(5, state.Gone)}, "0 ringing a, 0 started b, 5 ended a source_gone"},
		"another source's id":     {[]step{pauseTimer(0, "a", 9), by("other", clearTimer(1, "a")), by("other", clearTimer(2, ""))}, "0 started a"},
		"all cleared":             {[]step{ring(0, "a"), setTimer(0, "b", 9), clearTimer(1, "")}, "0 ringing a, 0 started b, 1 ended a cleared, 1 ended b cleared"},
	} {
		var got []string
		for _, event := range play(applied(), c.steps) {
			if what, ok := strings.CutPrefix(string(event.Type), "timer_"); ok {
				got = append(got, strings.TrimSpace(fmt.Sprintln(event.At.Milliseconds(), what, event.Timer.ID, event.Reason)))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

func TestTheTimerShownRingsOrIsNearestItsEnd(t *testing.T) {
	steps := []step{
		pauseTimer(0, "paused", 5), setTimer(1000, "long", 600), by("other", setTimer(2000, "short", 60)),
		by("other", ring(62000, "short")), by("other", clearTimer(70000, "short")), clearTimer(80000, "long"),
	}
	assert.Equal(t, "0 paused 5s, 1000 long 10m0s long, 2000 short 1m0s short, 62000 short 0s long, 70000 long 8m51s long, 80000 paused 5s",
		changes(steps, func(i state.Indicators) string { return fmt.Sprint(i.Timer.ID, " ", i.Timer.Left, " ", i.Next.ID) }))
}

func TestATimerThatTicksIsNoWork(t *testing.T) {
	machine := applied(setTimer(0, "a", 600), setTimer(1300, "a", 599), setTimer(2900, "a", 597), pauseTimer(3000, "b", 5), pauseTimer(4000, "b", 5))
	assert.EqualValues(t, 2, machine.IndicatorsVersion())
	assert.Equal(t, 600*time.Second+state.RingWait, machine.Deadline())
	assert.Equal(t, state.Timer{ID: "a", Total: 600 * time.Second, Left: 500 * time.Second}, machine.Indicators(100*time.Second).Timer)
	assert.Equal(t, state.Never, applied(pauseTimer(0, "a", 5), show(0, "a", 0, 0), volume(0, 1, false)).Deadline())
}

func TestTimersAreBounded(t *testing.T) {
	machine := applied()
	for i := range state.MaxTimers {
		machine.Apply(0, setTimer(0, fmt.Sprint(i), time.Duration(100-i)).Input)
	}
	extra := setTimer(0, "extra", 1)
	assert.Equal(t, state.ErrTooManyTimers, machine.Check(extra.Input))
	_, fresh := machine.Apply(0, extra.Input)
	assert.False(t, fresh)
	assert.NoError(t, machine.Check(setTimer(0, "3", 1).Input))
	assert.NoError(t, machine.Check(by("other", extra).Input))
	for _, id := range []string{"", strings.Repeat("x", state.MaxTimerText+1)} {
		assert.Equal(t, state.ErrID, machine.Check(ring(0, id).Input))
	}

	events, _ := machine.Apply(0, ring(0, "extra").Input)
	require.Len(t, events, 2)
	assert.Equal(t, "0 displaced", fmt.Sprint(events[0].Timer.ID, " ", events[0].Reason), "the furthest from its end gives way to a ring")
	assert.Equal(t, state.MaxTimers, machine.Indicators(0).Timers)

	wild := applied(timerStep(state.SetTimer, 0, state.Timer{ID: "a", Name: strings.Repeat("茶", 100), Left: math.MaxInt64}))
	assert.Equal(t, state.Timer{ID: "a", Name: strings.Repeat("茶", 42), Total: state.Longest, Left: state.Longest}, wild.Indicators(0).Timer)
}

func TestStoppingEndsEveryTimer(t *testing.T) {
	machine := applied(ring(0, "a"), show(0, "n", 0, 0))
	events := machine.Stop(time.Second)
	require.Len(t, events, 1)
	assert.Equal(t, state.Shutdown, events[0].Reason)
	assert.Equal(t, state.Indicators{Version: 3}, machine.Indicators(time.Second))
}

func TestOnlyANewVolumeIsAChange(t *testing.T) {
	steps := []step{
		volume(0, 0.5, false), volume(1, 0.5, false), volume(2, 0.6, false), volume(3, 0.6, true),
		by("other", volume(4, 0.2, false)), volume(5, 0.6, true), by("other", ofApp(6, state.Gone)), by("other", volume(7, 7, false)),
	}
	assert.Equal(t, "0 {0.5 false} true 0, 2 {0.6 false} true 1, 3 {0.6 true} true 2, 4 {0.2 false} true 2, 6 {0 false} false 2, 7 {1 false} true 2",
		changes(steps, func(i state.Indicators) string { return fmt.Sprint(i.Volume, i.VolumeKnown, i.VolumeChanges) }))
	assert.Equal(t, "2 !volume_changed, 3 !volume_changed", story(play(applied(), steps[:6])))
}

func TestARequestShowsAKnownVolume(t *testing.T) {
	ask := func(at int64, action state.Action) step {
		return step{at, state.Input{Kind: state.Request, Action: action}}
	}
	steps := []step{ask(0, state.AskVolumeUp), volume(1, 1, false), ask(2, state.AskVolumeUp), ask(3, state.AskMute), ask(4, state.AskVolumeDown)}
	assert.Equal(t, "1 0, 2 1, 4 2", changes(steps, func(i state.Indicators) string { return fmt.Sprint(i.VolumeChanges) }))
	assert.NotContains(t, story(play(applied(), steps)), "volume_changed")
}

func TestNotices(t *testing.T) {
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"the last picture returns":  {[]step{show(0, "setup", 0, 0), show(1000, "door", 0, 5)}, "0 setup, 1000 door, 6000 setup"},
		"a lower one waits":         {[]step{show(0, "alarm", 5, 10), show(1000, "mail", 0, 20), show(2000, "brief", 1, 2)}, "0 alarm, 10000 mail, 21000"},
		"shown again":               {[]step{show(0, "a", 0, 5), show(1000, "b", 0, 0), show(2000, "a", 0, 5), show(3000, "a", 0, 5)}, "0 a, 1000 b, 2000 a, 8000 b"},
		"any source may clear":      {[]step{show(0, "a", 0, 0), clearNotice(1, "b"), clearNotice(2, "a")}, "0 a, 2"},
		"an app takes only its own": {[]step{by("", show(0, "a", 0, 0)), show(1, "b", 0, 0), ofApp(2, state.SetLink), ofApp(3, state.Gone)}, "0 a, 1 b, 3 a"},
	} {
		assert.Equal(t, c.want, changes(c.steps, func(i state.Indicators) string { return i.Notice.ID }), name)
	}
}

func TestNoticesAreBounded(t *testing.T) {
	machine := applied()
	for i := range state.MaxNotices + 2 {
		machine.Apply(0, show(0, fmt.Sprint(i), 1, 0).Input)
	}
	notices := machine.Notices(0)
	require.Len(t, notices, state.MaxNotices)
	assert.Equal(t, "2", notices[state.MaxNotices-1].ID, "the oldest give way")
	assert.Equal(t, state.ErrTooManyNotices, machine.Check(show(0, "low", 0, 0).Input))
	assert.NoError(t, machine.Check(show(0, "5", 0, 0).Input))
}

func TestPresentCarriesTheIndicators(t *testing.T) {
	machine := applied(
		setTimer(0, "a", 60), pauseTimer(0, "b", 5), by("other", ring(0, "c")), by("other", volume(0, 0.1, false)), volume(0, 0.4, true),
		show(0, "old", 0, 30), show(1, "new", 0, 0), by("other", show(2, "low", -1, 0)),
	)
	const now = 20 * time.Second
	copied := applied()
	machine.Present(now, func(input state.Input) { copied.Apply(0, input) })
	require.Len(t, copied.Timers(0), 3)
	assert.Equal(t, machine.Timers(now), copied.Timers(0))
	assert.Equal(t, machine.Notices(now), copied.Notices(0))
	assert.Equal(t, 10*time.Second, copied.Deadline())
	assert.Equal(t, state.Volume{Value: 0.4, Muted: true}, copied.Indicators(0).Volume)
	events, _ := copied.Apply(0, by("other", volume(0, 0.2, false)).Input)
	assert.Equal(t, "0 !volume_changed", story(events))
}
