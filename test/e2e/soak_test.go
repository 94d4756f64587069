package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

var (
	soakEvents = flag.Int("soak.events", 40_000, "how many events the soak sends")
	soakSeed   = flag.Uint64("soak.seed", 1, "chooses the soak's events and faults")
)

// soakRound is how many events the sources send together, between one chance of faults and the next.
const soakRound = 1000

// clearTimers begins each round, since an app that loses ends would otherwise reach its limit of timers.
const clearTimers = `{"event_type":"timer.cleared","payload":{"all":true}}`

// soak is a full device, its sources' traffic, and the means to break each attachment.
type soak struct {
	*fullDevice
	traffic traffic
	speech  testbed.SoundClip
	// raw is the speech for player, which repeats it through the plugin.
	raw    string
	player *testbed.App
	// apps are three socket clients: one with Agora's events, one with OpenAI's, and one with the indicators.
	apps [3]*testbed.Conn
	// A source that is down gives its share of a round to the first app.
	loginDown, wyomingDown bool
}

func startSoak(t testing.TB, seed uint64) *soak {
	s := &soak{fullDevice: startFullDevice(t), traffic: traffic{random: rand.New(rand.NewPCG(seed, 0))}}
	s.speech = testbed.Speech(t, "It is ten past nine.")
	s.raw = s.speech.Raw(t)
	s.startPlayer()
	for i := range s.apps {
		s.dialApp(i)
	}
	return s
}

// startPlayer has the app talk until it is told to stop, and play one reply when it is told again.
func (s *soak) startPlayer() {
	s.player = s.alsa.StartApp(fmt.Sprintf("%s loop=%s drain prepare mark=quiet wait play=%[2]s hold", cardOpen, s.raw))
}

// dialApp connects an app. All but the first own a link, which makes each a source of its own.
func (s *soak) dialApp(i int) {
	if s.apps[i] = s.Dial(); i > 0 {
		s.apps[i].Send(linkUpLine)
	}
}

// round has every source send at once, and returns when the apps' lines are taken.
func (s *soak) round() {
	const share = soakRound / 10
	rest := soakRound - 2*share
	s.apps[1].Post(s.traffic.openai(share)...)
	s.apps[2].Post(append([]string{clearTimers}, s.traffic.indicators(share-1)...)...)
	if !s.loginDown {
		s.login.Publish(s.traffic.agora(share)...)
		rest -= share
	}
	if s.lva.HasClient() {
		s.lva.Send(s.traffic.lva(share)...)
		rest -= share
	}
	if !s.wyomingDown {
		s.wyoming.Send(s.traffic.wyoming(share)...)
		rest -= share
	}
	s.apps[0].Send(s.traffic.agora(rest)...)
	s.apps[1].Status()
	s.apps[2].Status()
}

// run sends events while, at random, each attachment is broken or mended.
func (s *soak) run(events int) {
	random, attachments := s.traffic.random, s.attachments(events/soakRound)
	mends := make([]func(), len(attachments))
	for range events / soakRound {
		for i, a := range attachments {
			switch {
			case random.IntN(a.odds) > 0:
			case mends[i] == nil:
				mends[i] = a.faults[random.IntN(len(a.faults))]()
			default:
				mends[i]()
				mends[i] = nil
			}
		}
		s.round()
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
	}
	for _, mend := range mends {
		if mend != nil {
			mend()
		}
	}
}

// quieten ends what each source has left standing, in the way that the source itself would.
func (s *soak) quieten() {
	s.player.Next()
	s.player.Mark("quiet")
	lowered := []string{testbed.Flag(state.Listening, false), testbed.Flag(state.Thinking, false), testbed.Flag(state.Speaking, false),
		unmutedLine, `{"event_type":"playback.finished"}`}
	s.awaitConnected()
	s.login.Publish(lowered...)
	s.apps[0].Send(lowered...)
	s.apps[1].Close()
	s.dialApp(1)
	s.apps[2].Send(clearTimers)
	s.lva.Stop()
	s.wyoming.Close()
	s.AwaitStatus(func(status protocol.Status) bool { return !status.Sources[1].Connected && !status.Sources[2].Connected })
	s.lva.Resume()
	s.dialWyoming()
	s.awaitConnected()
	s.AwaitStatus(func(status protocol.Status) bool {
		return status.State.State == state.Idle && !status.Muted && len(status.Timers) == 0 && len(status.Notices) == 0
	})
}

// hears requires that a turn works, and that the monitor gives its reply's levels.
// The player must keep its stream open, since one that has closed counts as heard without them.
func (s *soak) hears(monitor playback.Monitor, play func() *testbed.SoundPlayer) {
	s.Send(testbed.Flag(state.Thinking, true))
	testbed.Until(s.t, func() bool { return s.sound.Recorders() > 0 && s.userSound.Recorders() > 0 }, func() string { return "for both servers to be recorded" })
	s.Send(testbed.Flag(state.Thinking, false), testbed.Flag(state.Speaking, true))
	s.AwaitLit(true)
	player := play()
	s.AwaitStatus(func(status protocol.Status) bool {
		return status.Playback.Monitor == monitor && status.Playback.Why == "it hears the reply's sound"
	})
	player.Stop()
	s.Send(testbed.Flag(state.Speaking, false))
	s.AwaitState(state.Idle)
}

// settle requires that everything recovers, and that each monitor hears a turn again. It returns what the daemon then holds.
func (s *soak) settle() (protocol.Status, testbed.Usage) {
	s.quieten()
	s.Send(`{"event_type":"device.volume","payload":{"value":0.5}}`)
	held := s.speech.Padded(s.t, 0, time.Minute).Path
	s.hears(playback.Tap, func() *testbed.SoundPlayer { s.player.Next(); return s.player.SoundPlayer })
	s.hears(playback.Pulse, func() *testbed.SoundPlayer { return s.userSound.Play(held) })
	s.hears(playback.Pulse, func() *testbed.SoundPlayer { return s.sound.Play(held) })
	s.AwaitLit(false)
	mqttAwaitRetained(s.t, s.broker, s.Daemon)
	testbed.Until(s.t, func() bool { return s.sound.Recorders()+s.userSound.Recorders() == 0 }, func() string { return "for the recording to stop" })
	// The clients are the apps, the monitor, and the one that asks.
	status := s.AwaitStatus(func(status protocol.Status) bool {
		return status.Socket.Clients == len(s.apps)+2 && len(status.Problems) == 0
	})
	return status, testbed.UsageOf(s.t, s.PID())
}

func TestSoak(t *testing.T) {
	s := startSoak(t, *soakSeed)
	s.run(*soakEvents / 4)
	early, earlyUsage := s.settle()
	s.startPlayer()
	s.run(*soakEvents - *soakEvents/4)
	late, lateUsage := s.settle()

	t.Logf("%d lines, %d events, %d reconnects to the broker, %d logins; goroutines %d to %d, descriptors %d to %d, anonymous memory %.1f to %.1f MiB",
		late.Socket.Accepted, late.Seq, late.MQTT.Reconnects, s.agora.Attempts(),
		early.Goroutines, late.Goroutines, earlyUsage.Descriptors, lateUsage.Descriptors, earlyUsage.OwnMiB, lateUsage.OwnMiB)
	for _, source := range late.Sources {
		t.Logf("%d messages from %s", source.Messages, source.Name)
	}
	// A client's goroutines and descriptor may outlive it by a moment, so these wait.
	s.AwaitStatus(func(status protocol.Status) bool { return status.Goroutines <= early.Goroutines })
	testbed.Until(t, func() bool { return testbed.UsageOf(t, s.PID()).Descriptors <= earlyUsage.Descriptors }, func() string { return "for descriptors to close" })
	assert.Less(t, lateUsage.OwnMiB, earlyUsage.OwnMiB+1)
	s.monitor.Stop()
	s.Stop()
}
