package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// clientApp is the example of a client, running.
type clientApp struct {
	*testbed.SoundPlayer
	t      *testing.T
	stdin  io.WriteCloser
	output *testbed.Output
	pid    int
	syncs  int
}

func clientStart(t *testing.T, program []string, env ...string) *clientApp {
	cmd, output := exec.Command("sh", append([]string{"-c", `exec "$@" 2>&1`, "sh"}, program...)...), new(testbed.Output)
	cmd.Env, cmd.Stdout = append([]string{"PATH=" + os.Getenv("PATH"), "PYTHONUTF8=1"}, env...), output
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	player := testbed.StartSoundPlayer(t, cmd)
	return &clientApp{SoundPlayer: player, t: t, stdin: stdin, output: output, pid: cmd.Process.Pid}
}

// do returns once the app has made the calls.
func (e *clientApp) do(lines ...string) {
	e.t.Helper()
	e.syncs++
	go fmt.Fprintf(e.stdin, "%s\nsync%d\n", strings.Join(lines, "\n"), e.syncs) // an app that blocks fails the wait
	e.output.Await(e.t, fmt.Sprintf("unknown: sync%d\n", e.syncs))
}

const clientError = "message {\"object\":\"message.error\",\t" + `"message":"\"你好\" 100% \\"}`

func TestClients(t *testing.T) {
	clients := filepath.Join(testbed.Root(), "clients")
	for language, program := range map[string][]string{
		"C":      {testbed.CompileC(t, "cc", "-std=c99", "-pedantic", clients+"/c/example.c")},
		"Python": {"python3", "-B", clients + "/python/example.py"},
	} {
		for name, test := range map[string]func(*testing.T, *testbed.Daemon, *clientApp){
			"forwards, and hears of requests and rejections": clientForwards,
			"says its state again after a restart":           clientRestart,
			"outlives a frozen daemon":                       clientFrozen,
			"gives a reply's exact length":                   clientAudioLength,
			"reports its own PCM":                            clientPCM,
			"reports timers, volume, notices and gestures":   clientIndicators,
			"gets every action":                              clientActions,
		} {
			t.Run(language+"/"+name, func(t *testing.T) {
				d := testbed.StartDaemon(t, "playback: {alsa: {proc: $DIR}}")
				test(t, d, clientStart(t, program, "AGENTD_SOCKET="+d.Socket))
			})
		}
		t.Run(language+"/repeats only what still holds", func(t *testing.T) { clientRepeats(t, program) })
	}
}

func clientForwards(t *testing.T, d *testbed.Daemon, app *clientApp) {
	events := d.Watch()
	app.do("link on", clientError, `message {"event_type":"state.thinking","payload":{}}`, `message {"event_type":"device.muted","payload":{"value":true}}`)
	assert.Equal(t, `"你好" 100% \`, events.Await(state.Failed).Message)
	app.output.Await(t, "payload.value: missing")
	assert.False(t, d.Status().Muted, "the channel cannot send agentd's own lines")

	app.do("speaking on", `started a"b`)
	events.Await("speaking_started")
	d.Send(`{"event_type":"interrupt.requested"}`)
	app.output.Await(t, "event interrupt_requested")

	before := testbed.UsageOf(t, app.pid)
	time.Sleep(500 * time.Millisecond)
	assert.LessOrEqual(t, testbed.UsageOf(t, app.pid).Wakeups-before.Wakeups, int64(4), "an idle client sleeps")

	fmt.Fprintln(app.stdin, "speaking off\n"+`finished a"b`)
	assert.Equal(t, state.ByPlayer, events.Await("speaking_ended").EndedBy)
	fmt.Fprintln(app.stdin, "mute on") // which closing must not lose
	require.NoError(t, app.stdin.Close())
	app.Wait()
	events.Await("muted")
	d.AwaitState(state.Offline)
}

func clientAudioLength(t *testing.T, d *testbed.Daemon, app *clientApp) {
	recorder := d.Dial()
	recorder.Post(`{"request":"record"}`)
	recorder.ReadLine()
	for length, want := range map[string]string{"2400.6": `{"value":false,"audio_ms":2401}`, "nan": `{"value":false}`} {
		app.do("done " + length)
		line := recorder.ReadLine()
		for !strings.Contains(line, "state.speaking") {
			line = recorder.ReadLine()
		}
		assert.Equal(t, want, gjson.Get(line, "line.payload").Raw)
	}
}

func clientRestart(_ *testing.T, d *testbed.Daemon, app *clientApp) {
	d.Kill()
	app.do("link on", "mute on", "message "+testbed.Flag(state.Listening, true))
	for range 2 {
		d.Start()
		d.AwaitStatus(func(s protocol.Status) bool { return s.Muted && s.State.State == state.Listening })
		d.Kill()
	}
	d.Start()
	d.AwaitState(state.Listening)
	app.Stop()
	d.AwaitState(state.Offline)
}

func clientFrozen(t *testing.T, d *testbed.Daemon, app *clientApp) {
	app.do("link on", "thinking on")
	d.AwaitState(state.Thinking)
	d.Signal(syscall.SIGSTOP)
	before := testbed.UsageOf(t, app.pid)
	app.do(slices.Repeat([]string{`message {"object":"chatter","text":"` + strings.Repeat("a", 30_000) + `"}`}, 300)...)
	app.do(slices.Repeat([]string{`line {"a":1}`}, 5000)...) // to fill what room is left
	app.do("link off", "link on", "mute on", "listening on")
	assert.Less(t, testbed.UsageOf(t, app.pid).OwnMiB-before.OwnMiB, 2.0, "after 9 MB of messages")

	d.Signal(syscall.SIGCONT)
	status := d.AwaitStatus(func(s protocol.Status) bool { return s.Muted && s.State.State == state.Listening })
	assert.Zero(t, status.Socket.Rejected, "no line was cut")

	d.Signal(syscall.SIGSTOP)
	app.do(slices.Repeat([]string{`message {"object":"chatter","text":"` + strings.Repeat("a", 30_000) + `"}`}, 30)...)
	require.NoError(t, app.stdin.Close())
	app.Wait()
}

func clientPCM(t *testing.T, d *testbed.Daemon, app *clientApp) {
	speech, events := testbed.Speech(t, soundReply), d.Watch()
	play := "play " + speech.Raw(t, "-r", "16000")
	app.do("speaking on", play)
	time.Sleep(700 * time.Millisecond)
	d.Send(`{"event_type":"interrupt.requested"}`)
	soundAwaitEnd(t, events, time.Now(), "silence", "stream")

	// A new daemon learns of the reply, and of what is left of its sound.
	app.do("speaking off", "speaking on", play)
	ended := time.Now().Add(speech.Length)
	d.Kill()
	d.Start()
	events = d.Watch()
	d.AwaitState(state.Speaking)
	time.Sleep(time.Until(ended) - 500*time.Millisecond)
	app.do("speaking off")
	soundAwaitEnd(t, events, ended, "silence")
	assert.Equal(t, playback.Tap, d.Status().Playback.Monitor)
}

func presenceIn(channel string, listening bool) string {
	return fmt.Sprintf(`{"eventType":"REMOTE_STATE_CHANGED","channelName":%q,"publisher":"p","stateChanged":{"listening":"%t"}}`, channel, listening)
}

func clientRepeats(t *testing.T, program []string) {
	listening, thinking := testbed.Flag(state.Listening, true), testbed.Flag(state.Thinking, true)
	envelope := func(body string) string {
		return `{"channelName":"kitchen","publisher":"agent","message":` + strconv.Quote(body) + `}`
	}
	const (
		up       = `{"event_type":"link.connected","payload":{"value":true}}`
		down     = `{"event_type":"link.connected","payload":{"value":false}}`
		left     = `{"eventType":"REMOTE_LEAVE","publisher":"p"}`
		presence = `{"eventType":"REMOTE_STATE_CHANGED","publisher":"p","stateChanged":{"listening":"true"}}`
	)
	lobbyLeft := strings.Replace(left, "{", `{"channelName":"lobby",`, 1)
	for name, c := range map[string]struct{ calls, again []string }{
		"no presence of another channel": {
			[]string{"line " + presenceIn("hall", true), "line " + presenceIn("lobby", false), "line " + lobbyLeft}, []string{presenceIn("hall", true)},
		},
		"nor beside the agent's messages": {[]string{"message " + thinking, "line " + presenceIn("lobby", true)}, []string{envelope(thinking)}},
		"but that of the next conversation": {
			[]string{"line " + presenceIn("hall", true), "end", "line " + presenceIn("lobby", true)}, []string{presenceIn("lobby", true)},
		},
		"the latest of each kind, in order": {
			[]string{"link on", "listening off", "message " + thinking, clientError, "listening on", "speaking on", "speaking off"},
			[]string{up, envelope(thinking), listening},
		},
		"no flag from before the link fell": {[]string{"link on", "listening on", "link off"}, []string{down}},
		"nor from an ended conversation":    {[]string{"listening on", `line {"event_type":"conversation.ended"}`}, nil},
		"the sounds that still play": {
			[]string{"started chime", "started reply", "finished chime"}, []string{`{"event_type":"playback.started","payload":{"id":"reply"}}`},
		},
		"a bell, but no press and nothing that was cleared": {
			[]string{"timer 5", "cancel", "ring", "notice Door", "clear door", "press long"}, []string{`{"event_type":"timer.ringing","payload":{"id":"tea"}}`},
		},
		"not what a person said": {[]string{`message {"object":"user.transcription","text":"a:\"state.listening\""}`}, nil},
		"an SDK's own envelope":  {[]string{"line " + envelope(listening), "line " + presence}, []string{envelope(listening), presence}},
		"not speaking after a barge-in": {
			[]string{"thinking on", "speaking on", `message {"object":"message.interrupt"}`}, []string{thinking},
		},
		"nor Alibaba's": {[]string{`line {"type":1001,"data":{"state":3}}`, `line {"type":1016}`}, nil},
		"who has left": {
			[]string{"line " + left, `line {"eventType":"REMOTE_LEAVE","publisher":"q"}`, `line {"eventType":"REMOTE_JOIN","publisher":"q"}`}, []string{left},
		},
		"Alibaba's state": {
			[]string{`line {"type":1001,"data":{"state":3}}`, `line {"type": 1001, "data": {"state": 1}}`, `line {"type":1016}`,
				`line {"event_type":"aichat.play_state","payload":{"value":"Failed"}}`},
			[]string{`{"type": 1001, "data": {"state": 1}}`},
		},
	} {
		const last = `{"event_type":"device.muted","payload":{"value":true}}`
		listener := testbed.Listen(t, "")
		texts := func() (texts []string) {
			testbed.Until(t, func() bool {
				texts = nil
				for _, line := range listener.Lines() {
					texts = append(texts, line.Text)
				}
				return slices.Contains(texts, last)
			}, func() string { return fmt.Sprint(name, texts) })
			return texts
		}
		clientStart(t, program, "AGENTD_SOCKET="+listener.Socket).do(append(c.calls, "mute on")...)
		assert.Len(t, texts(), 1+len(c.calls)+1, name)
		listener.HangUp()
		assert.Equal(t, slices.Concat([]string{watchRequest}, c.again, []string{last}), texts(), name)
	}
}

// Each SIGUSR1 moves the app's clock on by 100 s.
func TestClientsLetWhatTheySaidExpire(t *testing.T) {
	clients := filepath.Join(testbed.Root(), "clients")
	clock := testbed.WriteFile(t, "clock.h", `#include <signal.h>
		#include <sys/timerfd.h>
		static volatile sig_atomic_t skipped;
		static void skip(int unused) { (void)unused; skipped += 100; }
		__attribute__((constructor)) static void listen_for_skips(void) { signal(SIGUSR1, skip); }
		#define clock_gettime(id, t) (clock_gettime(id, t), (t)->tv_sec += skipped)
		#define timerfd_settime(fd, flags, t, old) ((t)->it_value.tv_sec -= (t)->it_value.tv_sec ? skipped : 0, timerfd_settime(fd, flags, t, old))`)
	for language, program := range map[string][]string{
		"C": {testbed.CompileC(t, "cc", "-include", clock, clients+"/c/example.c")},
		"Python": {"python3", "-B", "-c", "import signal, time, example\nreal, skips = time.monotonic, []\n" +
			"time.monotonic = lambda: real() + 100 * len(skips)\nsignal.signal(signal.SIGUSR1, lambda *_: skips.append(1))\nexample.main()"},
	} {
		listener := testbed.Listen(t, "")
		app := clientStart(t, program, "AGENTD_SOCKET="+listener.Socket, "PYTHONPATH="+clients+"/python")
		app.do("listening on", "thinking on", "speaking on", "started reply", "mute on")
		types := func() (types string) {
			testbed.Until(t, func() bool {
				types = ""
				for _, line := range listener.Lines() {
					types += gjson.Get(line.Text, "event_type").Str + " "
				}
				return strings.Contains(types, "device.muted")
			}, func() string { return types })
			return strings.TrimSpace(types)
		}
		types()
		for _, want := range []string{"state.listening state.speaking playback.started device.muted", "state.listening device.muted"} {
			require.NoError(t, syscall.Kill(app.pid, syscall.SIGUSR1))
			app.do()
			listener.HangUp()
			assert.Equal(t, want, types(), language)
		}
		t.Run(language+" counts down", func(t *testing.T) { clientCountsDown(t, program, "PYTHONPATH="+clients+"/python") })
		t.Run(language+" follows a move", func(t *testing.T) { clientFollowsAMove(t, program, "PYTHONPATH="+clients+"/python") })
	}
}

// clientFollowsAMove needs an app whose clock moves on by 100 s at each SIGUSR1.
func clientFollowsAMove(t *testing.T, program []string, env string) {
	const mute = `{"event_type":"device.muted","payload":{"value":true}}`
	lobby := strings.Replace(presenceIn("lobby", true), "listening", "speaking", 1)
	for lit, repeats := range map[bool][]string{false: {lobby}, true: {presenceIn("hall", true), lobby}} {
		listener := testbed.Listen(t, "")
		app := clientStart(t, program, "AGENTD_SOCKET="+listener.Socket, env)
		app.do("line " + presenceIn("hall", lit))
		for _, want := range repeats {
			require.NoError(t, syscall.Kill(app.pid, syscall.SIGUSR1))
			app.do("line "+lobby, "mute on")
			testbed.Until(t, func() bool { return slices.Contains(listenerTexts(listener), lobby) }, func() string { return "for the presence" })
			listener.HangUp()
			testbed.Until(t, func() bool { return slices.Contains(listenerTexts(listener), mute) }, func() string { return "for the mute" })
			assert.Equal(t, []string{watchRequest, want, mute}, listenerTexts(listener))
		}
	}
}

// clientCountsDown needs an app whose clock moves on by 100 s at each SIGUSR1.
func clientCountsDown(t *testing.T, program []string, env string) {
	listener := testbed.Listen(t, "")
	app := clientStart(t, program, "AGENTD_SOCKET="+listener.Socket, env)
	app.do("timer 250", "notice doorbell", "press long", "mute on")
	for _, want := range [][]float64{{250, 150}, {150, 50}, {50}, {}} {
		var seconds []float64
		testbed.Until(t, func() bool {
			lines := listener.Lines()
			seconds = []float64{}
			for _, line := range lines {
				for _, number := range gjson.Get(line.Text, "[payload.left_s,payload.seconds]").Array() {
					seconds = append(seconds, number.Num)
				}
			}
			return len(lines) > 0 && strings.Contains(lines[len(lines)-1].Text, "device.muted")
		}, func() string { return fmt.Sprint(seconds) })
		require.Len(t, seconds, len(want))
		assert.InDeltaSlice(t, want, seconds, 25)
		require.NoError(t, syscall.Kill(app.pid, syscall.SIGUSR1))
		app.do()
		listener.HangUp()
	}
}

func TestCClientTriesTheUsersSocketAndThenTheSystems(t *testing.T) {
	system, runtime := testbed.Listen(t, ""), testbed.ShortDir(t)
	program := testbed.CompileC(t, "cc", fmt.Sprintf("-DAGENTD_SYSTEM_SOCKET=%q", system.Socket), filepath.Join(testbed.Root(), "clients/c/example.c"))
	clientStart(t, []string{program}, "XDG_RUNTIME_DIR="+runtime)
	system.Await("")

	user := testbed.Listen(t, runtime+"/agentd/agentd.sock")
	system.HangUp()
	user.Await("")
	assert.Empty(t, system.Lines())
}

// Four threads in two C++ files share one client, and a child takes a copy of it with it.
func TestCClientInCPlusPlus(t *testing.T) {
	other := testbed.WriteFile(t, "other.cpp", `#include "agentd.h"
		void talk(struct agentd *client) {
			agentd_format format = {AGENTD_FLOAT, 44100, 2};
			float samples[882] = {0.5f};
			for (int i = 0; i < 200; i++) {
				agentd_send(client, "{\"object\":\n\"chatter\"}\n");
				agentd_pcm(client, &format, samples, 441, i % 7 ? 80 : AGENTD_NOT_STARTED);
				if (i % 50 == 20) agentd_pcm_rewind(client, 30);
				if (i % 50 == 30) agentd_pcm_pause(client);
				if (i % 50 == 40) agentd_pcm_stop(client);
			}
		}`)
	main := testbed.WriteFile(t, "main.cpp", `#include <thread>
		#include <sys/wait.h>
		#include "agentd.h"
		void talk(struct agentd *client);
		int main() {
			struct agentd *client = agentd_open(nullptr);
			agentd_thinking(client, true);
			if (fork() == 0) { agentd_muted(client, true); agentd_close(client); _exit(0); }
			wait(nullptr);
			std::thread threads[4];
			for (auto &thread : threads) thread = std::thread(talk, client);
			for (auto &thread : threads) thread.join();
			talk(nullptr);
			agentd_close(client);
		}`)
	d := testbed.StartDaemon(t, "playback: {monitor: tap}")
	cmd := exec.Command(testbed.CompileC(t, "c++", "-std=c++11", "-pedantic", main, other))
	cmd.Env = []string{"AGENTD_SOCKET=" + d.Socket}
	require.Equal(t, testbed.Result{}, testbed.Finish(t, cmd, nil))
	status := d.AwaitStatus(func(s protocol.Status) bool { return s.Socket.Unknown == 800 })
	assert.Zero(t, status.Socket.Rejected)
	assert.False(t, status.Muted)
}
