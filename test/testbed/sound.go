package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const soundPatience = 20 * time.Second

// SoundSink is the sink that a SoundServer starts with.
const SoundSink = "speaker"

// SoundServer is a real, private PulseAudio or PipeWire with no sound card.
type SoundServer struct {
	// Address is for playback.pulse.server or PULSE_SERVER.
	Address string
	// Dir is its XDG_RUNTIME_DIR and its HOME.
	Dir string

	t        testing.TB
	pipewire bool
	// processes end with the one that serves Address.
	processes []*exec.Cmd
}

// StartPulseAudio runs PulseAudio until the test ends.
func StartPulseAudio(t testing.TB) *SoundServer {
	t.Helper()
	s := NewSoundServer(t, false)
	s.Restart()
	return s
}

// StartPipeWire runs PipeWire, WirePlumber and pipewire-pulse until the test ends.
func StartPipeWire(t testing.TB) *SoundServer {
	t.Helper()
	s := NewSoundServer(t, true)
	s.Restart()
	return s
}

// EachSoundServer runs test on PulseAudio and then on PipeWire.
func EachSoundServer(t *testing.T, test func(*testing.T, *SoundServer)) {
	for _, name := range []string{"PulseAudio", "PipeWire"} {
		t.Run(name, func(t *testing.T) {
			s := NewSoundServer(t, name == "PipeWire")
			s.Restart()
			test(t, s)
		})
	}
}

// NewSoundServer picks a server's address but leaves it stopped until Restart.
func NewSoundServer(t testing.TB, pipewire bool) *SoundServer {
	t.Helper()
	dir, err := os.MkdirTemp("", "sound") // t.TempDir can be too long for a socket's path
	require.NoError(t, err)
	s := &SoundServer{t: t, pipewire: pipewire, Dir: dir, Address: "unix:" + dir + "/pulse/native"}
	t.Cleanup(func() {
		s.Kill()
		_ = os.RemoveAll(dir)
	})
	// WirePlumber is to link streams, and leave the machine's devices and buses alone. 0.4 reads the Lua, and 0.5 the rest.
	for name, text := range map[string]string{
		"main.lua.d/89-private.lua": `alsa_monitor.enabled = false
			v4l2_monitor.enabled = false
			libcamera_monitor.enabled = false
			default_access.properties["enable-flatpak-portal"] = false`,
		"bluetooth.lua.d/90-enable-all.lua": "",
		"wireplumber.conf.d/private.conf": `wireplumber.profiles = { main = {
			hardware.audio = disabled, hardware.bluetooth = disabled, hardware.video-capture = disabled
			support.dbus = disabled, support.logind = disabled } }`,
	} {
		path := filepath.Join(dir, ".config/wireplumber", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return s
}

// Restart kills the server if it runs, starts it at the same address, and waits until it can play.
func (s *SoundServer) Restart() {
	s.t.Helper()
	s.Kill()
	if s.pipewire {
		s.serve("pipewire")
		s.await("pw-cli", "info", "0")
		s.serve("wireplumber")
		s.serve("pipewire-pulse")
	} else {
		s.serve("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no", "--high-priority=no",
			"-L", "module-native-protocol-unix")
	}
	s.await("pactl", "info")
	s.AddSink(SoundSink)
	s.SetDefaultSink(SoundSink)
}

// SetDefaultSink returns once the server names sink as its default.
func (s *SoundServer) SetDefaultSink(sink string) {
	s.t.Helper()
	s.insist(func() bool { return s.Pactl("get-default-sink") == sink }, "set-default-sink", sink)
}

// Move returns once the server lists the stream on the sink.
func (s *SoundServer) Move(stream uint32, sink string) {
	s.t.Helper()
	sinkIndex := gjson.Get(s.Pactl("--format=json", "list", "short", "sinks"), fmt.Sprintf("#(name==%q).index", sink)).Raw
	require.NotEmpty(s.t, sinkIndex, "no sink is named %s", sink)
	s.insist(func() bool {
		return gjson.Get(s.Pactl("--format=json", "list", "short", "sink-inputs"), fmt.Sprintf("#(index==%d).sink", stream)).Raw == sinkIndex
	}, "move-sink-input", fmt.Sprint(stream), sink)
}

// insist repeats a pactl command until it has taken effect. PipeWire 0.3 now and then confirms one and never applies it.
func (s *SoundServer) insist(done func() bool, args ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(soundPatience); ; time.Sleep(20 * time.Millisecond) {
		s.await("pactl", args...)
		if done() {
			return
		}
		require.True(s.t, time.Now().Before(deadline), "pactl %v had no effect", args)
	}
}

// AddSink adds a sink that plays to nowhere in real time.
func (s *SoundServer) AddSink(name string) {
	s.t.Helper()
	// Without norewinds, PulseAudio's idle null sink can hold a new stream up for two seconds.
	s.Pactl("load-module", "module-null-sink", "sink_name="+name, "norewinds=1")
}

// Kill ends the server with SIGKILL.
func (s *SoundServer) Kill() {
	for _, process := range s.processes {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	s.processes = nil
}

// Signal signals the process that clients talk to, as with SIGSTOP and SIGCONT.
func (s *SoundServer) Signal(signal syscall.Signal) {
	s.t.Helper()
	require.NoError(s.t, s.processes[len(s.processes)-1].Process.Signal(signal))
}

// Pactl runs pactl, and returns what it prints.
func (s *SoundServer) Pactl(args ...string) string {
	s.t.Helper()
	out, err := s.output("pactl", args...)
	require.NoError(s.t, err, "pactl %v: %s", args, out)
	return out
}

// Recorders counts the server's record streams.
func (s *SoundServer) Recorders() int {
	s.t.Helper()
	return strings.Count(s.Pactl("list", "source-outputs"), "Source Output #")
}

// Command prepares a program that knows of no other sound server.
func (s *SoundServer) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	noBus := "unix:path=" + s.Dir + "/no-bus"
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "XDG_RUNTIME_DIR=" + s.Dir, "PULSE_SERVER=" + s.Address,
		"DBUS_SESSION_BUS_ADDRESS=" + noBus, "DBUS_SYSTEM_BUS_ADDRESS=" + noBus,
	}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// Play starts paplay on a WAV file.
func (s *SoundServer) Play(wav string, options ...string) *SoundPlayer {
	s.t.Helper()
	return StartSoundPlayer(s.t, s.Command(context.Background(), "paplay", append(options, wav)...))
}

func (s *SoundServer) serve(program string, args ...string) {
	s.t.Helper()
	process := s.Command(context.Background(), program, args...)
	require.NoError(s.t, process.Start(), "install the %s package", program)
	s.processes = append(s.processes, process)
}

func (s *SoundServer) output(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), soundPatience)
	defer cancel()
	out, err := s.Command(ctx, program, args...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// await runs a program until it succeeds.
func (s *SoundServer) await(program string, args ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(soundPatience); ; time.Sleep(20 * time.Millisecond) {
		out, err := s.output(program, args...)
		if err == nil {
			return
		}
		require.True(s.t, time.Now().Before(deadline), "%s %v: %v: %s", program, args, err, out)
	}
}
