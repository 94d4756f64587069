package testbed

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// SoundClip is a WAV file of 16-bit mono at 48 kHz.
type SoundClip struct {
	Path   string
	Length time.Duration
}

// Speech has espeak-ng say text. The clip has no silence at its end, so the sound stops when the file does.
func Speech(t testing.TB, text string) SoundClip {
	t.Helper()
	spoken := filepath.Join(t.TempDir(), "spoken.wav")
	soundTool(t, "espeak-ng", "-w", spoken, text)
	return soundClip(t, spoken, "gain", "-3", "reverse", "silence", "1", "0.005", "-40d", "reverse")
}

// Tone is a steady sine wave at -12 dBFS, which stands for music.
func Tone(t testing.TB, length time.Duration) SoundClip {
	t.Helper()
	return soundClip(t, "-n", "synth", strconv.FormatFloat(length.Seconds(), 'f', 3, 64), "sine", "440", "gain", "-12")
}

// Music is a plucked tune that goes round until length. Unlike a tone, its level rises and falls as a voice's does.
func Music(t testing.TB, length time.Duration) SoundClip {
	t.Helper()
	var tune SoundClip
	for i, chord := range []string{"C3 E4", "G3 C4", "A2 E4", "F3 A4"} {
		notes := strings.Fields(chord)
		if next := soundClip(t, "-n", "synth", "0.3", "pluck", notes[0], "pluck", notes[1], "remix", "-", "gain", "-6"); i == 0 {
			tune = next
		} else {
			tune = tune.Then(t, 0, next)
		}
	}
	return soundClip(t, tune.Path, "repeat", strconv.Itoa(int(length/tune.Length)))
}

// Then is the clip, a pause, and the next clip.
func (c SoundClip) Then(t testing.TB, pause time.Duration, next SoundClip) SoundClip {
	t.Helper()
	joined := filepath.Join(t.TempDir(), "joined.wav")
	soundTool(t, "sox", "-D", c.Padded(t, 0, pause).Path, next.Path, joined)
	return soundClip(t, joined)
}

// Padded is the clip with silence before and after it.
func (c SoundClip) Padded(t testing.TB, before, after time.Duration) SoundClip {
	t.Helper()
	return soundClip(t, c.Path, "pad", strconv.FormatFloat(before.Seconds(), 'f', 3, 64), strconv.FormatFloat(after.Seconds(), 'f', 3, 64))
}

func soundClip(t testing.TB, input string, effects ...string) SoundClip {
	t.Helper()
	path := filepath.Join(t.TempDir(), "clip.wav")
	soundTool(t, "sox", append([]string{"-D", input, "-r", "48000", "-c", "1", "-b", "16", path}, effects...)...)
	length, err := time.ParseDuration(soundTool(t, "sox", "--info", "-D", path) + "s")
	require.NoError(t, err)
	return SoundClip{Path: path, Length: length}
}

func soundTool(t testing.TB, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	// espeak-ng looks for a sound server even when it writes a file.
	command.Env = append(command.Environ(), "PULSE_SERVER=unix:"+t.TempDir()+"/none")
	out, err := command.Output()
	require.NoError(t, err, "%s %v", program, args)
	return strings.TrimSpace(string(out))
}

// SoundPlayer is a running paplay or aplay.
type SoundPlayer struct {
	t       testing.TB
	command *exec.Cmd
	output  bytes.Buffer
	done    chan struct{}
	ended   time.Time
	err     error
}

// StartSoundPlayer runs command until it exits or the test ends.
func StartSoundPlayer(t testing.TB, command *exec.Cmd) *SoundPlayer {
	t.Helper()
	p := &SoundPlayer{t: t, command: command, done: make(chan struct{})}
	command.Stderr, command.WaitDelay = &p.output, time.Second
	require.NoError(t, command.Start())
	go func() {
		defer close(p.done)
		p.err = command.Wait()
		p.ended = time.Now()
	}()
	t.Cleanup(p.Stop)
	return p
}

// Wait returns when the player exited, which it must do without an error.
func (p *SoundPlayer) Wait() time.Time {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(soundPatience):
		require.FailNow(p.t, "the player is stuck")
	}
	require.NoError(p.t, p.err, p.output.String())
	return p.ended
}

// Playing reports whether the player still runs.
func (p *SoundPlayer) Playing() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Stop kills the player.
func (p *SoundPlayer) Stop() {
	_ = p.command.Process.Kill()
	<-p.done
}
