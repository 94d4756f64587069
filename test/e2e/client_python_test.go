package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/state"
	"agentd/test/testbed"
)

func pythonApp(socket, script string) *exec.Cmd {
	cmd := exec.Command("python3", "-B", "-c", "import agentd, array, ctypes, os, time\n"+script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "AGENTD_SOCKET=" + socket, "PYTHONPATH=" + filepath.Join(testbed.Root(), "clients/python")}
	return cmd
}

func TestPythonClientTakesAnArraysOwnType(t *testing.T) {
	listener := testbed.Listen(t, "")
	result := testbed.Finish(t, pythonApp(listener.Socket, `
with agentd.Client() as client:
    client.pcm((ctypes.c_float * 1 * 0)(), rate=44100)
    for code, value in ("h", 3277), ("i", 214748365), ("f", 0.1), ("d", -0.1):
        client.pcm(array.array(code, [value] * 441), rate=44100.0)
    client.pcm(array.array("f", [0.1] * 441).tobytes(), rate=44100, sample="float")
    for code, sample in ("H", None), ("f", "s16"):
        try:
            client.pcm(array.array(code, [0]), rate=44100, sample=sample)
        except ValueError as error:
            print(error)
`), nil)
	require.Equal(t, testbed.Result{Stdout: "want samples of s16, s32, float or double; got an array of 'H'\nwant samples of s16; got float\n"}, result)
	listener.AwaitGone()
	assert.Equal(t, slices.Repeat([]float64{-20}, 5), listener.Levels())
}

// An hour passes on a card whose clock is 500 ppm fast, with half a second queued.
func TestPythonClientKeepsTimeWithAFastCard(t *testing.T) {
	listener := testbed.Listen(t, "")
	result := testbed.Finish(t, pythonApp(listener.Socket, `
now = 1000.0
time.monotonic = lambda: now
with agentd.Client() as client:
    client.pcm(bytes(2 * 25), rate=100)
    for _ in range(4 * 3600):
        client.pcm(bytes(2 * 25), rate=100)
        now += 0.25 / 1.0005
    client.pcm(b"\x10" * 2 * 25, rate=100)
`), nil)
	require.Equal(t, testbed.Result{}, result)
	listener.AwaitGone()
	lines := listener.Lines("levels")
	assert.InDelta(t, 500, gjson.Get(lines[len(lines)-1].Text, "payload.ahead_ms").Int(), 20)
}

func TestPythonClientsChildDoesNotHoldTheLink(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	events := d.Watch()
	cmd := pythonApp(d.Socket, `
client = agentd.Client()
client.link(True)
if os.fork() == 0:
    client.muted(True)
    os.read(0, 1)
os._exit(0)
`)
	stdin, feed, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	defer feed.Close() // which ends the child
	cmd.Stdin = stdin
	require.NoError(t, cmd.Run())
	events.Await("connected")
	d.AwaitState(state.Offline)
	assert.False(t, d.Status().Muted)
}

func TestPythonClientEndsAnAlibabaCall(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	app := clientStart(t, []string{"python3", "-B", filepath.Join(testbed.Root(), "clients/python/example.py")}, "AGENTD_SOCKET="+d.Socket)
	app.do("link on", `line {"type":1001,"data":{"state":1}}`)
	d.AwaitState(state.Listening)
	app.do("end")
	d.AwaitState(state.Idle)
}
