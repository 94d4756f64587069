package playback_test

import (
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/state"
)

// All times in a scene are milliseconds.
const (
	always   = -1 // a stream that was open before the scene, or stays open after it
	sceneEnd = 100_000
	maxTail  = 30_000
)

func TestMain(m *testing.M) {
	for _, setting := range [][2]string{{"rapid.seed", "1"}, {"rapid.nofailfile", "true"}} {
		if err := flag.Set(setting[0], setting[1]); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func ms(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// sound gives the level of the frame that ends at a time.
type sound func(at int) float64

func between(from, to int, shape sound) sound {
	return func(at int) float64 {
		if at <= from || at > to {
			return 0
		}
		return shape(at - from)
	}
}

// uneven is a number from 0 to 1 that is always the same for one time.
func uneven(at int) float64 { return rand.New(rand.NewPCG(uint64(at), 1)).Float64() }

// speech has a syllable every 200 ms, and fades over its last 80.
func speech(from, to int) sound {
	return between(from, to, func(at int) float64 {
		if left := to - from - at; left < 80 {
			return 0.0035 * math.Pow(10, float64(left)/50)
		}
		if at%200 == 0 {
			return 0.006
		}
		return 0.2 + 0.4*uneven(at)
	})
}

// clipped is a voice whose words start and stop dead.
func clipped(at int) float64 { return 0.3 * min(1, float64(at%250/50)) * (1 + 0.2*uneven(at)) }

// voiced is speech that swells over its first 50 ms, as a real voice does.
func voiced(from, to int) sound {
	return func(at int) float64 { return speech(from, to)(at) * min(1, math.Pow(10, float64(at-from-50)/22)) }
}

// sentences is speech of this length, again and again, with a pause after each.
func sentences(from, to, length, pause int) sound {
	return between(from, to, func(at int) float64 { return voiced(0, length)((at-1)%(length+pause) + 1) })
}

func tone(from, to int) sound { return between(from, to, func(int) float64 { return 0.3 }) }

func chime(from, to int) sound {
	return between(from, to, func(at int) float64 { return 0.5 * math.Exp(-float64(at)/150) })
}

func music(from, to int) sound {
	return between(from, to, func(at int) float64 { return 0.15 + 0.25*uneven(at) })
}

// noise peaks at about -50 dBFS, as white noise of -60 dBFS does.
func noise(from, to int) sound {
	return between(from, to, func(at int) float64 { return 0.0024 + 0.0014*uneven(at) })
}

func (s sound) times(gain float64) sound { return func(at int) float64 { return gain * s(at) } }

// scene is a timeline of inputs and sounds, played through the engine's entry point.
type scene struct {
	t        *testing.T
	settings engine.Settings
	engine   *engine.Engine
	steps    []step
	streams  uint32
	// batch is how many frames each Levels carries.
	batch  int
	spans  []span
	events []state.Event
	// level is the reply's highest since it was last read.
	level float32
}

type step struct {
	at time.Duration
	do func(now time.Duration)
}

// span is one stretch of speaking.
type span struct {
	from, to time.Duration
	by       state.EndedBy
	reason   state.Reason
	tail     time.Duration
}

func newScene(t *testing.T, choice playback.Monitor) *scene {
	settings := engine.Settings{Monitor: choice, MaxTail: ms(maxTail), BlindTail: playback.DefaultBlindTail}
	return &scene{t: t, settings: settings, engine: engine.New(settings), batch: 1}
}

func (s *scene) handle(now time.Duration, from state.Source, message engine.Message) {
	result, err := s.engine.Handle(now, engine.Origin{Name: from}, message)
	require.NoError(s.t, err)
	s.note(result.Events)
	s.level = max(s.level, result.Level)
}

// tick lets time pass, as the daemon's timer does.
func (s *scene) tick(now time.Duration) { s.handle(now, state.Shared, engine.Message{}) }

func (s *scene) state() state.State { return s.engine.Snapshot().State }

func (s *scene) readLevel() (level float32) {
	level, s.level = s.level, 0
	return level
}

func (s *scene) input(at int, in state.Input) {
	s.steps = append(s.steps, step{ms(at), func(now time.Duration) {
		s.handle(now, in.Source, engine.Message{Decoded: protocol.Message{Inputs: []state.Input{in}}})
	}})
}

func (s *scene) observe(at int, o playback.Observation) {
	s.steps = append(s.steps, step{ms(at), func(now time.Duration) {
		s.handle(now, state.Shared, engine.Message{Observation: &o})
	}})
}

// check runs an assertion in the middle of the scene.
func (s *scene) check(at int, check func()) {
	s.steps = append(s.steps, step{ms(at), func(time.Duration) { check() }})
}

func (s *scene) speaking(at int, on bool) {
	s.input(at, state.Input{Kind: state.SetSpeaking, On: on, Stamp: int64(1_000_000 + at)})
}

// reply is the server's account of one: true, then false and listening.
func (s *scene) reply(from, to int) {
	s.speaking(from, true)
	s.input(from, state.Input{Kind: state.SetListening})
	s.input(to, state.Input{Kind: state.SetListening, On: true})
	s.speaking(to, false)
}

func (s *scene) started(at int, id string) {
	s.input(at, state.Input{Kind: state.PlayerStarted, Sound: id})
}

func (s *scene) finished(at int, id string) {
	s.input(at, state.Input{Kind: state.PlayerFinished, Sound: id})
}

func (s *scene) interrupt(at int) { s.input(at, state.Input{Kind: state.Interrupt}) }

func (s *scene) ready(monitor playback.Monitor) {
	s.observe(0, playback.Observation{Monitor: monitor, Sign: playback.Ready})
}

// open gives a monitor a stream without levels, and returns its number.
func (s *scene) open(monitor playback.Monitor, from, to int) uint32 {
	s.ready(monitor)
	s.streams++
	opened := playback.Observation{Monitor: monitor, Sign: playback.Opened, Stream: s.streams}
	if from == always {
		opened.Age = playback.UnknownAge
	}
	s.observe(max(from, 0), opened)
	if to != always {
		s.observe(to+1, playback.Observation{Monitor: monitor, Sign: playback.Closed, Stream: s.streams})
	}
	return s.streams
}

// levels reports the mix of the sounds on a stream, over one stretch of time.
func (s *scene) levels(monitor playback.Monitor, stream uint32, from, to int, sounds ...sound) {
	for peaks := range slices.Chunk(mix(from, to, sounds), s.batch) {
		from += 10 * len(peaks)
		s.observe(from, playback.Observation{Monitor: monitor, Sign: playback.Levels, Stream: stream, Peaks: peaks})
	}
}

func mix(from, to int, sounds []sound) (peaks []float32) {
	for at := from + 10; at <= to; at += 10 {
		var level float64
		for _, sound := range sounds {
			level = math.Hypot(level, sound(at))
		}
		peaks = append(peaks, float32(level))
	}
	return peaks
}

// stream gives a monitor a stream that has levels for as long as it is open.
func (s *scene) stream(monitor playback.Monitor, from, to int, sounds ...sound) {
	id := s.open(monitor, from, to)
	if to == always {
		to = sceneEnd
	}
	s.levels(monitor, id, max(from, 0), to, sounds...)
}

// tap is one mixed stream that is always open, as in a replay.
func (s *scene) tap(sounds ...sound) { s.stream(playback.Tap, always, always, sounds...) }

// run plays the scene until no deadline is left.
func (s *scene) run() { s.runUntil(state.Never) }

// runUntil plays every step, and then the deadlines before a time.
func (s *scene) runUntil(until time.Duration) {
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	for _, step := range s.steps {
		s.advanceTo(step.at)
		step.do(step.at)
	}
	s.advanceTo(until)
	s.steps = nil
}

func (s *scene) advanceTo(at time.Duration) {
	for deadline := s.engine.Snapshot().Deadline; deadline < at; deadline = s.engine.Snapshot().Deadline {
		s.tick(deadline)
		require.Greater(s.t, s.engine.Snapshot().Deadline, deadline, "the deadline must move on")
	}
}

func (s *scene) note(events []state.Event) {
	for _, event := range events {
		s.events = append(s.events, event)
		switch event.Type {
		case state.SpeakingStarted:
			s.spans = append(s.spans, span{from: event.At, to: state.Never})
		case state.SpeakingEnded:
			last := &s.spans[len(s.spans)-1]
			last.to, last.by, last.reason, last.tail = event.At, event.EndedBy, event.Reason, event.Tail
		}
	}
}

// end is when and how a stretch of speaking should end: at a time, or up to late after it.
type end struct {
	by       state.EndedBy
	at, late int
}

// expect runs the scene, and asserts that speaking showed exactly this often and ended so.
func (s *scene) expect(ends ...end) {
	s.t.Helper()
	s.run()
	require.Len(s.t, s.spans, len(ends), "stretches of speaking: %v", s.spans)
	for i, want := range ends {
		got := s.spans[i]
		assert.Equal(s.t, want.by, got.by, "reply %d", i+1)
		assert.NotEmpty(s.t, got.reason, "reply %d", i+1)
		assert.GreaterOrEqual(s.t, got.to, ms(want.at), "reply %d ended early", i+1)
		assert.LessOrEqual(s.t, got.to, ms(want.at+want.late), "reply %d ended late", i+1)
	}
}

// because asserts the reason of the last end.
func (s *scene) because(reason state.Reason) {
	s.t.Helper()
	assert.Equal(s.t, reason, s.spans[len(s.spans)-1].reason)
	assert.Equal(s.t, reason, s.engine.Playback().Reason, "in status")
}

// shows asserts the state over a stretch of a scene that has been run.
func (s *scene) shows(want state.State, from, to int) {
	s.t.Helper()
	shown := state.Idle
	for _, event := range s.events {
		if event.At <= ms(from) {
			shown = event.State
		} else if event.At < ms(to) {
			assert.Equal(s.t, want, event.State, "at %v", event.At)
		}
	}
	assert.Equal(s.t, want, shown, "at %d ms", from)
}

// defaultTail gives the scene the max_tail of a default config.
func (s *scene) defaultTail() {
	s.settings.MaxTail = monitor.DefaultConfig().MaxTail
	s.engine.Configure(s.settings)
}

// timelines runs each named scene under Auto.
func timelines(t *testing.T, scenes map[string]func(*scene)) {
	for name, play := range scenes {
		t.Run(name, func(t *testing.T) { play(newScene(t, playback.Auto)) })
	}
}
