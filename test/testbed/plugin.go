package testbed

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/configs"
)

// PluginFile is the name of the ALSA plugin's library.
const PluginFile = "libasound_module_pcm_agentd.so"

// buildNative puts the plugin, the scripted ALSA app and the stand-in card beside agentd.
var buildNative = sync.OnceValues(func() (string, error) {
	dir, err := build()
	if err != nil {
		return "", err
	}
	script := `packaging/plugin.sh "$(dpkg --print-architecture)" "$1" &&
		cc -O2 -Wall -Wextra -Werror $CFLAGS -o "$1/alsa_app" test/testbed/testdata/alsa_app.c -lasound &&
		cc -O2 -Wall -Wextra -Werror -shared -fPIC -o "$1/alsa_card.so" test/testbed/testdata/alsa_card.c -lasound`
	cmd := exec.Command("sh", "-c", script, "sh", dir)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return dir, nil
})

// CompileC builds a C or C++ program that may include agentd.h, with every warning an error, and returns its path.
func CompileC(t testing.TB, compiler string, args ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	flags := []string{"-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-pthread", "-I", filepath.Join(Root(), "clients/c"), "-o", program}
	out, err := exec.Command(compiler, append(append(flags, strings.Fields(os.Getenv("CFLAGS"))...), args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

// ALSA is a private ALSA config with agentd's files installed. It is read in the same order as the machine's.
type ALSA struct {
	// Dir stands for /etc and for HOME. It holds conf.d, asound.conf and .asoundrc.
	Dir string
	// Env is added to its programs' environment.
	Env    []string
	t      testing.TB
	native string
}

// NewALSA makes a config whose plugin reports to the socket, and whose default device is the given definition.
// The type card is testdata/alsa_card.c.
func NewALSA(t testing.TB, socket, definition string) *ALSA {
	t.Helper()
	native, err := buildNative()
	require.NoError(t, err)
	a := &ALSA{Dir: ShortDir(t), t: t, native: native}
	a.Env = []string{
		"PATH=" + native + ":" + os.Getenv("PATH"), "HOME=" + a.Dir, "XDG_RUNTIME_DIR=" + a.Dir, "AGENTD_SOCKET=" + socket,
		"ALSA_CONFIG_PATH=" + a.Dir + "/alsa.conf", "PULSE_SERVER=unix:" + a.Dir + "/none",
	}
	stock, err := os.ReadFile("/usr/share/alsa/alsa.conf")
	require.NoError(t, err)
	require.Contains(t, string(stock), `"/etc/alsa/conf.d"`)
	require.NoError(t, os.Mkdir(filepath.Join(a.Dir, "conf.d"), 0o700))
	a.Write("alsa.conf", strings.NewReplacer(`"/etc/alsa/conf.d`, `"$DIR/conf.d`, `"/etc/asound.conf`, `"$DIR/asound.conf`).Replace(string(stock)))
	a.Write("asound.conf", "pcm.!default "+definition)
	a.Write("conf.d/10-card.conf", `pcm_type.card.lib "`+native+`/alsa_card.so"`)
	a.Install("50-agentd.conf", "50-agentd.conf")
	a.Install("51-agentd-plugin.conf", "51-agentd-plugin.conf")
	return a
}

// NewPulseALSA makes a config whose default device plays to the sound server in real time.
func NewPulseALSA(t testing.TB, socket string, server *SoundServer) *ALSA {
	t.Helper()
	a := NewALSA(t, socket, "{ type pulse }")
	a.Env = append(a.Env, "PULSE_SERVER="+server.Address)
	return a
}

// Write replaces a file under Dir. In the text, $DIR stands for Dir.
func (a *ALSA) Write(name, text string) {
	a.t.Helper()
	require.NoError(a.t, os.WriteFile(filepath.Join(a.Dir, name), []byte(strings.ReplaceAll(text, "$DIR", a.Dir)+"\n"), 0o600))
}

// Read returns a file under Dir, such as one that ALSA's file plugin wrote.
func (a *ALSA) Read(name string) []byte {
	a.t.Helper()
	content, err := os.ReadFile(filepath.Join(a.Dir, name))
	require.NoError(a.t, err)
	return content
}

// Install copies a file of configs/alsa into conf.d.
func (a *ALSA) Install(name, as string) {
	a.t.Helper()
	text, err := configs.ALSA.ReadFile("alsa/" + name)
	require.NoError(a.t, err)
	a.Write("conf.d/"+as, strings.ReplaceAll(string(text), "/usr/lib/agentd", a.native))
}

// Command prepares a program, such as aplay, that sees only this config and is killed if it hangs.
func (a *ALSA) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(a.t.Context(), 10*time.Minute)
	a.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.SysProcAttr = a.Env, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if runtime := os.Getenv("AGENTD_TEST_SANITIZER"); runtime != "" { // for a plugin that CFLAGS has given a sanitizer
		cmd.Env = append([]string{"LD_PRELOAD=" + runtime, "ASAN_OPTIONS=detect_leaks=0"}, a.Env...)
	}
	return cmd
}

// Run runs a program to its end.
func (a *ALSA) Run(program string, args ...string) Result {
	a.t.Helper()
	cmd := a.Command(program, args...)
	defer time.AfterFunc(Patience, func() { _ = cmd.Cancel() }).Stop()
	return Finish(a.t, cmd, nil)
}

// App is a running testdata/alsa_app.c.
type App struct {
	*SoundPlayer
	Output *Output
	stdin  io.Writer
}

// StartApp runs a script, whose steps testdata/alsa_app.c lists.
func (a *ALSA) StartApp(script string) *App {
	a.t.Helper()
	cmd, output := a.Command(filepath.Join(a.native, "alsa_app"), strings.Fields(script)...), new(Output)
	cmd.Stdout = output
	stdin, err := cmd.StdinPipe()
	require.NoError(a.t, err)
	return &App{StartSoundPlayer(a.t, cmd), output, stdin}
}

// RunApp runs a script, which must succeed, and returns what the app printed.
func (a *ALSA) RunApp(script string) string {
	a.t.Helper()
	app := a.StartApp(script)
	app.Wait()
	return app.Output.String()
}

// PID is the app's process id.
func (a *App) PID() int { return a.command.Process.Pid }

// Next ends a wait, hold or loop.
func (a *App) Next() {
	a.t.Helper()
	_, err := a.stdin.Write([]byte{'\n'})
	require.NoError(a.t, err)
}

// Mark waits for the step mark=name, and returns its time and how much was then queued.
func (a *App) Mark(name string) (at time.Time, queued time.Duration) {
	a.t.Helper()
	var rest string
	Until(a.t, func() (found bool) {
		playing := a.Playing()
		_, rest, found = strings.Cut(a.Output.String(), "mark "+name+" ")
		if !found && !playing {
			a.Wait()
		}
		return found
	}, func() string { return fmt.Sprintf("for the mark %s in:\n%s", name, a.Output) })
	var ns, ms int64
	_, err := fmt.Sscan(rest, &ns, &ms)
	require.NoError(a.t, err)
	return time.Unix(0, ns), time.Duration(ms) * time.Millisecond
}

// Raw converts the clip to raw PCM with sox's options, such as "-r", "16000", and returns the file's path.
func (c SoundClip) Raw(t testing.TB, options ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "clip.raw")
	soundTool(t, "sox", append(append([]string{"-D", c.Path}, options...), path)...)
	return path
}
