package e2e

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

var (
	soakEvents = flag.Int("soak.events", 40_000, "how many events the soak sends")
	soakSeed   = flag.Uint64("soak.seed", 1, "chooses the soak's events and faults")
)

const soakRound = 1000

// soak is a daemon with everything attached, and the means to break each attachment.
type soak struct {
	t      *testing.T
	random *rand.Rand
	d      *testbed.Daemon
	broker *testbed.Mosquitto
	sound  *testbed.SoundServer
	agora  *testbed.Agora
	login  *testbed.AgoraLogin
	speech testbed.SoundClip
	sent   int
}

// fault breaks something, and returns how to mend it.
type fault func() (mend func())

func (s *soak) faults() [][]fault {
	return [][]fault{
		{
			func() func() { s.broker.Kill(); return s.broker.Restart },
			func() func() { s.broker.Freeze(); return s.broker.Thaw },
		},
		{
			func() func() { s.sound.Kill(); return s.sound.Restart },
			func() func() { s.sound.Signal(syscall.SIGSTOP); return func() { s.sound.Signal(syscall.SIGCONT) } },
			func() func() { return s.sound.Play(s.speech.Path).Stop },
		},
		{
			func() func() { s.login.Crash(); return func() { s.login = s.agora.AwaitLogin() } },
			func() func() {
				require.NoError(s.t, syscall.Kill(s.login.PID, syscall.SIGSTOP))
				return func() { _, s.login = syscall.Kill(s.login.PID, syscall.SIGKILL), s.agora.AwaitLogin() }
			},
			func() func() { s.login.Publish(s.events(50)...); return func() {} },
		},
		{
			// A watcher that never reads, a link's owner that dies in mid-line, and a tap that dies in mid-reply.
			func() func() { return s.client(watchRequest + "\n") },
			func() func() { return s.client(linkUpLine + "\n" + `{"event_ty`) },
			func() func() {
				return s.client(`{"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"levels","db":[-9,-9]}}` + "\n")
			},
		},
	}
}

func (s *soak) client(text string) (kill func()) {
	conn := s.d.Dial()
	_, err := conn.Write([]byte(text))
	require.NoError(s.t, err)
	return func() { conn.Close() }
}

// events are a conversation's, with some lost, repeated, reordered, enveloped or far out in time.
func (s *soak) events(count int) []string {
	var lines []string
	for len(lines) < count {
		s.sent++
		line := strings.TrimSpace(turnEvents(s.sent, s.sent+1))
		switch s.random.IntN(20) {
		case 0:
			continue
		case 1:
			lines = append(lines, line)
		case 2:
			line = `{"channelName":"c","publisher":"agent","message":` + strconv.Quote(line) + `}`
		case 3:
			line = strings.ReplaceAll(line, ":18000", ":"+strconv.Itoa(1+s.random.IntN(99999)))
		case 4:
			lines = append(lines, []string{mutedLine, unmutedLine, `{"object":"message.interrupt"}`, `{"object":"message.error","code":1}`,
				`{"event_type":"playback.started"}`, `{"event_type":"playback.finished"}`, `{"type":1001,"data":{"state":2}}`}[s.random.IntN(7)])
		}
		lines = append(lines, line)
		if n := len(lines); n > 3 && s.random.IntN(10) == 0 {
			other := n - 1 - s.random.IntN(4)
			lines[n-1], lines[other] = lines[other], lines[n-1]
		}
	}
	return lines
}

// run sends events while, at random, each attachment is broken or mended.
func (s *soak) run(events int) {
	faults, conn := s.faults(), s.d.Dial()
	defer conn.Close()
	mends := make([]func(), len(faults))
	// The bridge's restarts back off, so it is broken less often than the others.
	odds := []int{4, 4, max(4, events/soakRound/4), 2}
	for range events / soakRound {
		for i, choices := range faults {
			switch {
			case s.random.IntN(odds[i]) > 0:
			case mends[i] == nil:
				mends[i] = choices[s.random.IntN(len(choices))]()
			default:
				mends[i]()
				mends[i] = nil
			}
		}
		conn.Send(s.events(soakRound)...)
		time.Sleep(time.Duration(s.random.IntN(100)) * time.Millisecond)
	}
	for _, mend := range mends {
		if mend != nil {
			mend()
		}
	}
}

// settle requires that everything recovers, and that a turn works again. It returns what the daemon then holds.
func (s *soak) settle() (protocol.Status, testbed.Usage) {
	d := s.d
	soundAwaitMonitor(d, playback.Pulse, true, 0)
	d.AwaitStatus(func(status protocol.Status) bool { return status.Sources[0].Connected })
	// The login and the socket are two sources, and each has to lower its own flags.
	lowered := []string{testbed.Flag(state.Listening, false), testbed.Flag(state.Thinking, false), testbed.Flag(state.Speaking, false)}
	s.login.Publish(lowered...)
	d.Send(append([]string{unmutedLine, `{"event_type":"playback.finished"}`}, lowered...)...)
	d.AwaitState(state.Idle)

	d.Send(testbed.Flag(state.Speaking, true))
	d.AwaitLit(true)
	s.sound.Play(s.speech.Path).Wait()
	d.Send(testbed.Flag(state.Speaking, false))
	d.AwaitState(state.Idle)
	d.AwaitLit(false)
	mqttAwaitRetained(s.t, s.broker, d)
	testbed.Until(s.t, func() bool { return s.sound.Recorders() == 0 }, func() string { return "for the recording to stop" })
	status := d.AwaitStatus(func(status protocol.Status) bool { return status.Socket.Clients == 1 && len(status.Problems) == 0 })
	return status, testbed.UsageOf(s.t, d.PID())
}

func TestSoak(t *testing.T) {
	s := &soak{
		t: t, random: rand.New(rand.NewPCG(*soakSeed, 0)),
		sound: testbed.StartPulseAudio(t), agora: testbed.StartAgora(t, testbed.AgoraNative), speech: testbed.Speech(t, "It is ten past nine."),
	}
	s.d, s.broker = benchDaemon(t, "playback: {alsa: {proc: $DIR}}\n"+s.agora.Config("channel: kitchen"), "PULSE_SERVER="+s.sound.Address)
	s.login = s.agora.AwaitLogin()

	s.run(*soakEvents / 4)
	early, earlyUsage := s.settle()
	s.run(*soakEvents - *soakEvents/4)
	late, lateUsage := s.settle()

	t.Logf("%d lines, %d events, %d reconnects to the broker, %d logins; goroutines %d to %d, descriptors %d to %d, anonymous memory %.1f to %.1f MiB",
		late.Socket.Accepted, late.Seq, late.MQTT.Reconnects, s.agora.Attempts(),
		early.Goroutines, late.Goroutines, earlyUsage.Descriptors, lateUsage.Descriptors, earlyUsage.OwnMiB, lateUsage.OwnMiB)
	// A client's goroutines and descriptor may outlive it by a moment, so these wait.
	s.d.AwaitStatus(func(status protocol.Status) bool { return status.Goroutines <= early.Goroutines })
	testbed.Until(t, func() bool { return testbed.UsageOf(t, s.d.PID()).Descriptors <= earlyUsage.Descriptors }, func() string { return "for descriptors to close" })
	assert.Less(t, lateUsage.OwnMiB, earlyUsage.OwnMiB+1)
	s.d.Stop()
}
