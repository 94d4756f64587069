package pulse_test

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/playback/pulse"
	"agentd/test/testbed"
)

var mpvOptions = []string{"--no-config", "--really-quiet", "--ao=pipewire"}

// tones returns a tone of 40 frames in mono and in stereo, at the rates of a voice and of music.
func tones(t *testing.T) []string {
	tone := testbed.Tone(t, 400*time.Millisecond).Path
	mono, stereo := filepath.Join(t.TempDir(), "mono.wav"), filepath.Join(t.TempDir(), "stereo.wav")
	require.NoError(t, exec.Command("sox", tone, "-r", "22050", mono).Run())
	require.NoError(t, exec.Command("sox", tone, "-r", "44100", "-c", "2", stereo).Run())
	return []string{mono, stereo}
}

// startMPV runs a player that waits for files, with linux-voice-assistant's options. It returns a way to play one.
func startMPV(t *testing.T, server *testbed.SoundServer) (play func(file string)) {
	socket := filepath.Join(testbed.ShortDir(t), "mpv")
	options := append([]string{"--idle", "--audio-stream-silence", "--audio-buffer=0.8", "--input-ipc-server=" + socket}, mpvOptions...)
	testbed.StartSoundPlayer(t, server.Command(t.Context(), "mpv", options...))
	var conn net.Conn
	require.Eventually(t, func() bool { conn, _ = net.Dial("unix", socket); return conn != nil }, patience, glance)
	t.Cleanup(func() { conn.Close() })
	return func(file string) {
		_, err := fmt.Fprintf(conn, "loadfile %q\n", file)
		require.NoError(t, err)
	}
}

func TestHearsNativePlayers(t *testing.T) {
	for player, options := range map[string][]string{"mpv": mpvOptions, "pw-play": nil} {
		t.Run(player, func(t *testing.T) {
			server, files := testbed.StartPipeWire(t), tones(t)
			m := runArmed(t, server, pulse.Config{})
			for i := range 8 {
				testbed.StartSoundPlayer(t, server.Command(t.Context(), player, append(options, files[i%2])...)).Wait()
				frames, _ := m.Loud(m.Await(playback.Closed).Stream)
				t.Logf("play %d: %d of 40 frames", i+1, frames)
				assert.InDelta(t, 40, frames, 20)
			}
		})
	}
}

func TestHearsEachFileOfALongLivedPlayerBesideMusic(t *testing.T) {
	server, files := testbed.StartPipeWire(t), tones(t)
	m := run(t, server, pulse.Config{Sink: testbed.SoundSink})
	m.Await(playback.Ready)
	startMPV(t, server)(testbed.Tone(t, time.Minute).Path)
	music := m.Await(playback.Opened).Stream
	play := startMPV(t, server)
	for i := range 4 {
		m.Arm(true)
		m.awaitSound(t, music)
		play(files[i%2])
		voice := m.Await(playback.Closed).Stream
		require.NotEqual(t, music, voice)
		frames, _ := m.Loud(voice)
		t.Logf("play %d: %d of 40 frames", i+1, frames)
		assert.InDelta(t, 40, frames, 20)
		m.Arm(false)
	}
}

func TestFollowsANativePlayerOnAndOffTheNamedSink(t *testing.T) {
	server := testbed.StartPipeWire(t)
	server.AddSink("headphones")
	m := runArmed(t, server, pulse.Config{Sink: testbed.SoundSink})
	startMPV(t, server)(testbed.Tone(t, time.Minute).Path)
	stream := m.Await(playback.Opened).Stream
	m.awaitSound(t, stream)

	server.Move(stream, "headphones")
	m.Await(playback.Closed)
	server.Move(stream, testbed.SoundSink)
	m.Await(playback.Opened)
	m.awaitSound(t, stream)
}

// A recorder that was linked first would give the player its own single channel, for the speaker too.
func TestANativePlayerKeepsBothChannels(t *testing.T) {
	server := testbed.StartPipeWire(t)
	m := runArmed(t, server, pulse.Config{})
	startMPV(t, server)(testbed.Tone(t, time.Minute).Path)
	m.awaitSound(t, m.Await(playback.Opened).Stream)
	links, err := server.Command(t.Context(), "pw-link", "--links", "--input", "", testbed.SoundSink).Output()
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(links), "|<- mpv:output_F"), string(links))
}

// A stream can end before its recorder is linked. WirePlumber 0.5 would then link it to the whole sink.
func TestAStreamThatHasGoneIsNotReplacedByAnotherSource(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		m := run(t, server, pulse.Config{})
		m.Await(playback.Ready)
		player := server.Play(testbed.Tone(t, time.Minute).Path, "--latency-msec=50")
		stream := m.Await(playback.Opened).Stream
		require.NoError(t, pulse.Record(t, server.Address, stream))
		player.Stop()
		require.Eventually(t, func() bool { return server.Pactl("list", "short", "sink-inputs") == "" }, patience, glance)
		assert.ErrorContains(t, pulse.Record(t, server.Address, stream), "answered with error")
	})
}
