package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// SoundCards is a stand-in for /proc, with the files that the kernel keeps for ALSA.
type SoundCards struct {
	// Proc is for playback.alsa.proc.
	Proc string
	t    testing.TB
}

// NewSoundCards starts with no card.
func NewSoundCards(t testing.TB) SoundCards { return SoundCards{Proc: t.TempDir(), t: t} }

// Write replaces a file under Proc in one step.
func (c SoundCards) Write(name, text string) {
	c.t.Helper()
	path := filepath.Join(c.Proc, name)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(c.t, os.WriteFile(path+".new", []byte(text), 0o600))
	require.NoError(c.t, os.Rename(path+".new", path))
}

// Close shows a device, such as card0/pcm0p, as there but not in use.
func (c SoundCards) Close(device string) {
	c.t.Helper()
	c.Write("asound/"+device+"/sub0/status", "closed\n")
}

// Set shows process 812 holding a device in a state, such as RUNNING, having played for some seconds.
func (c SoundCards) Set(device, state string, seconds float64) {
	c.t.Helper()
	c.Write("asound/"+device+"/sub0/hw_params", "access: RW_INTERLEAVED\nformat: S16_LE\nchannels: 2\nrate: 48000 (48000/1)\n")
	c.Write("asound/"+device+"/sub0/status", fmt.Sprintf(`state: %s
owner_pid   : 812
trigger_time: 5210.118403000
tstamp      : 0.000000000
delay       : 23040
avail       : 960
avail_max   : 6000
-----
hw_ptr      : %.0f
appl_ptr    : %.0f
`, state, seconds*48000, seconds*48000+23040))
}
