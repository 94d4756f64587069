package pulse_test

import (
	"context"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"agentd/internal/health"
	"agentd/playback"
	"agentd/playback/pulse"
	"agentd/protocol/problem"
	"agentd/test/testbed"
)

const (
	patience = 20 * time.Second
	glance   = 20 * time.Millisecond
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type running struct {
	*testbed.Observer
	*pulse.Monitor
}

func run(t *testing.T, server *testbed.SoundServer, cfg pulse.Config) running {
	cfg.Server = server.Address
	seen := testbed.NewObserver(t)
	monitor := pulse.New(cfg, playback.Pulse, seen.Observe, seen.Part())
	seen.Supervise(monitor)
	return running{seen, monitor}
}

func runArmed(t *testing.T, server *testbed.SoundServer, cfg pulse.Config) running {
	r := run(t, server, cfg)
	r.Await(playback.Ready)
	r.Arm(true)
	return r
}

func (r running) awaitProblem(t *testing.T, code string) {
	t.Helper()
	require.Eventually(t, func() bool {
		err := r.Problem()
		return err != nil && health.AsProblem(err).Code == code
	}, patience, glance)
}

// awaitSound waits for more loud frames of the stream than have come so far.
func (r running) awaitSound(t *testing.T, stream uint32) {
	t.Helper()
	before, _ := r.Loud(stream)
	require.Eventually(t, func() bool { frames, _ := r.Loud(stream); return frames > before+20 }, patience, glance)
}

func awaitRecorders(t *testing.T, server *testbed.SoundServer, want int) {
	t.Helper()
	require.Eventually(t, func() bool { return server.Recorders() == want }, patience, glance)
}

func TestHearsAStreamFromStartToEnd(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		m := runArmed(t, server, pulse.Config{})
		// A title as long as a signed URL.
		player := server.Play(testbed.Tone(t, time.Second).Path, "--stream-name="+strings.Repeat("x", 5000))
		opened := m.Await(playback.Opened)
		ended := player.Wait()
		closed := m.Await(playback.Closed)

		assert.Less(t, opened.Age, 100*time.Millisecond)
		assert.Equal(t, opened.Stream, closed.Stream)
		assert.WithinDuration(t, ended, closed.At, 300*time.Millisecond)
		frames, _ := m.Loud(opened.Stream)
		t.Logf("%d of 100 frames, closed %v after the player exited", frames, closed.At.Sub(ended))
		assert.InDelta(t, 100, frames, 12)
	})
}

func TestTellsStreamsOnOneSinkApart(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		server.Play(testbed.Tone(t, time.Minute).Path, "--latency-msec=50")
		require.Eventually(t, func() bool { return strings.Contains(server.Pactl("list", "sink-inputs"), "Corked: no") }, patience, glance)
		m := runArmed(t, server, pulse.Config{})
		music := m.Await(playback.Opened)
		assert.Equal(t, playback.UnknownAge, music.Age)
		m.awaitSound(t, music.Stream)

		server.Play(testbed.Tone(t, 300*time.Millisecond).Padded(t, 300*time.Millisecond, 400*time.Millisecond).Path)
		reply := m.Await(playback.Closed)
		require.NotEqual(t, music.Stream, reply.Stream)
		frames, _ := m.Loud(reply.Stream)
		assert.InDelta(t, 30, frames, 5, "the music must not count towards the reply")
	})
}

func TestRecordsOnlyWhileArmed(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		m := run(t, server, pulse.Config{})
		m.Await(playback.Ready)
		server.Play(testbed.Tone(t, time.Minute).Path, "--latency-msec=50")
		opened := m.Await(playback.Opened)
		assert.Less(t, opened.Age, time.Second)
		assert.Zero(t, server.Recorders())
		assert.Empty(t, m.All(playback.Levels))

		m.Arm(true)
		m.awaitSound(t, opened.Stream)
		m.Arm(false)
		awaitRecorders(t, server, 0)
		assert.Empty(t, m.All(playback.Closed))
	})
}

func TestPauseIsClosed(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		m := runArmed(t, server, pulse.Config{})
		cork := pulse.PlayCorked(t, server.Address)
		for range 2 {
			asked := time.Now()
			cork(false)
			opened := m.Await(playback.Opened)
			assert.True(t, opened.At.After(asked))
			assert.Less(t, opened.Age, 100*time.Millisecond)
			cork(true)
			assert.Equal(t, opened.Stream, m.Await(playback.Closed).Stream)
		}
	})
}

func TestFollowsAStreamToAnotherSink(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		server.AddSink("headphones")
		server.AddSink("hdmi")
		m := runArmed(t, server, pulse.Config{})
		server.Play(testbed.Tone(t, time.Minute).Path, "--latency-msec=50")
		stream := m.Await(playback.Opened).Stream
		m.awaitSound(t, stream)

		server.SetDefaultSink("headphones")
		m.awaitSound(t, stream)
		server.Move(stream, "hdmi")
		m.awaitSound(t, stream)
		assert.Empty(t, m.All(playback.Lost, playback.Closed))
	})
}

func TestNamedSinkAndApplication(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		m := run(t, server, pulse.Config{Sink: "late", Application: "Agent"})
		m.Arm(true)
		m.awaitProblem(t, "no_sink")
		server.AddSink("late")
		m.Await(playback.Ready)

		tone := testbed.Tone(t, 500*time.Millisecond).Path
		server.Play(tone, "--device=late", "--client-name=radio").Wait()
		server.Play(tone, "--device="+testbed.SoundSink, "--client-name=agent").Wait()
		assert.Empty(t, m.All(playback.Opened, playback.Levels))
		server.Play(tone, "--device=late", "--client-name=agent")
		m.awaitSound(t, m.Await(playback.Opened).Stream)
		assert.NoError(t, m.Problem())
	})
}

func TestPassesOverAMicrophoneLoopedToTheSpeaker(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		server.AddSink("room")
		server.Pactl("load-module", "module-loopback", "source=room.monitor", "sink="+testbed.SoundSink)
		m := runArmed(t, server, pulse.Config{})
		server.Play(testbed.Tone(t, 500*time.Millisecond).Path)
		reply := m.Await(playback.Closed).Stream
		for _, seen := range m.All(playback.Opened, playback.Levels) {
			require.Equal(t, reply, seen.Stream)
		}
	})
}

func TestOutlivesItsServer(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		hears := func(m running) {
			m.Await(playback.Ready)
			server.Play(testbed.Tone(t, time.Minute).Path, "--latency-msec=50")
			m.awaitSound(t, m.Await(playback.Opened).Stream)
			assert.NoError(t, m.Problem())
		}
		server.Kill()
		m := run(t, server, pulse.Config{})
		m.awaitProblem(t, "no_sound_server")
		server.Restart()
		m.Arm(true)
		hears(m)

		server.Restart()
		m.Await(playback.Lost)
		hears(m)

		server.Signal(syscall.SIGSTOP)
		m.Await(playback.Lost)
		m.awaitProblem(t, "sound_server_frozen")
		server.Signal(syscall.SIGCONT)
		m.Await(playback.Ready)
		m.awaitSound(t, m.Await(playback.Opened).Stream)
	})
}

// A pipe that is read in real time stands for a Bluetooth speaker: it plays what it was given 700 ms before.
func TestWaitsForASlowSink(t *testing.T) {
	server := testbed.StartPulseAudio(t)
	fifo := filepath.Join(server.Dir, "slow")
	server.Pactl("load-module", "module-pipe-sink", "sink_name=slow", "file="+fifo, "format=s16le", "rate=48000", "channels=1")
	pipe, err := os.Open(fifo)
	require.NoError(t, err)
	defer pipe.Close()
	heard := make(chan time.Time, 1)
	go func() {
		frame, sounding := make([]byte, 960), false
		for due := time.Now(); ; due = due.Add(playback.FrameLength) {
			time.Sleep(time.Until(due))
			if _, err := io.ReadFull(pipe, frame); err != nil {
				return
			}
			loud := binary.LittleEndian.Uint64(frame) != 0
			if sounding && !loud && len(heard) == 0 {
				heard <- time.Now()
			}
			sounding = loud
		}
	}()

	m := runArmed(t, server, pulse.Config{Sink: "slow"})
	exited := server.Play(testbed.Tone(t, 2*time.Second).Path, "--device=slow").Wait()
	closed := m.Await(playback.Closed)
	ended := <-heard
	_, lastLoud := m.Loud(closed.Stream)
	t.Logf("from the sound's end: player exit %v, last loud level %v, closed %v", exited.Sub(ended), lastLoud.Sub(ended), closed.At.Sub(ended))
	require.Greater(t, ended.Sub(exited), 400*time.Millisecond, "the sink is not slow")
	assert.WithinDuration(t, ended, lastLoud, 200*time.Millisecond)
	assert.WithinDuration(t, ended, closed.At, 200*time.Millisecond)
}

func TestCheck(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		t.Setenv("PULSE_SERVER", "")
		t.Setenv("PULSE_RUNTIME_PATH", "")
		t.Setenv("XDG_RUNTIME_DIR", server.Dir)
		summary, err := pulse.Check(context.Background(), pulse.Config{})
		require.NoError(t, err)
		assert.Contains(t, summary, server.Dir+"/pulse/native, following every application on every sink")

		_, err = pulse.Check(context.Background(), pulse.Config{Sink: "missing"})
		assert.ErrorContains(t, err, "pactl list short sinks")

		t.Setenv("PULSE_SERVER", server.Dir+"/none")
		_, err = pulse.Check(context.Background(), pulse.Config{})
		assert.ErrorIs(t, err, problem.NoSoundServer)
	})
}

func TestANetworkServerWantsTheCookie(t *testing.T) {
	server, address := testbed.StartPulseAudio(t), testbed.ReserveAddress(t)
	host, port, _ := strings.Cut(address, ":")
	server.Pactl("load-module", "module-native-protocol-tcp", "listen="+host, "port="+port)
	cfg := pulse.Config{Server: "tcp:" + address}

	t.Setenv("PULSE_COOKIE", filepath.Join(server.Dir, "none"))
	_, err := pulse.Check(context.Background(), cfg)
	require.Error(t, err)
	assert.Equal(t, "sound_server_denied", health.AsProblem(err).Code)

	t.Setenv("PULSE_COOKIE", filepath.Join(server.Dir, ".config/pulse/cookie"))
	_, err = pulse.Check(context.Background(), cfg)
	assert.NoError(t, err)
}

// Otherwise a recorder that is a moment late would miss the first two seconds of a reply.
func TestAnArmedMonitorKeepsTheServerFromMixingFarAhead(t *testing.T) {
	server := testbed.StartPulseAudio(t)
	server.Pactl("load-module", "module-null-sink", "sink_name=lazy")
	m := runArmed(t, server, pulse.Config{Sink: "lazy"})
	mixes := func(text string) func() bool {
		return func() bool { return strings.Contains(server.Pactl("list", "sinks"), "configured "+text+" usec") }
	}
	require.Eventually(t, mixes("30000"), patience, glance)
	m.Arm(false)
	require.Eventually(t, mixes("2000000"), patience, glance)
}
