package systemd

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startWith(t *testing.T, h handover) {
	before := manager
	t.Cleanup(func() { manager = before })
	manager = h
}

func listenAsManager(t *testing.T) net.PacketConn {
	path := filepath.Join(t.TempDir(), "n")
	conn, err := net.ListenPacket("unixgram", path)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "30000000")
	startWith(t, claimEnvironment())
	return conn
}

func TestNotifications(t *testing.T) {
	conn := listenAsManager(t)
	assert.Equal(t, 10*time.Second, WatchdogInterval())
	for want, send := range map[string]func(){
		`^READY=1$`:                           Ready,
		`^RELOADING=1\nMONOTONIC_USEC=\d+\n$`: Reloading,
		`^STOPPING=1$`:                        Stopping,
		`^WATCHDOG=1$`:                        FeedWatchdog,
	} {
		send()
		message := make([]byte, 100)
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
		n, _, err := conn.ReadFrom(message)
		require.NoError(t, err)
		assert.Regexp(t, want, string(message[:n]))
	}
}

func TestChildrenInheritNothing(t *testing.T) {
	for _, name := range []string{"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES", "WATCHDOG_PID"} {
		t.Setenv(name, "1")
	}
	listenAsManager(t)
	environment, err := exec.Command("env").Output()
	require.NoError(t, err)
	assert.NotRegexp(t, `(?m)^(LISTEN_|WATCHDOG_|NOTIFY_SOCKET)`, string(environment))
	assert.Zero(t, WatchdogInterval(), "the watchdog was another process's")
}

func TestSocketOutlivesItsListener(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	held, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	defer held.Close()
	file, err := held.File()
	require.NoError(t, err)
	defer file.Close()
	startWith(t, handover{sockets: []*os.File{file}})

	first, err := Listener()
	require.NoError(t, err)
	require.NoError(t, first.Close())
	client, err := net.Dial("unix", path)
	require.NoError(t, err)
	defer client.Close()

	second, err := Listener()
	require.NoError(t, err)
	defer second.Close()
	queued, err := second.Accept()
	require.NoError(t, err)
	queued.Close()
}

func TestUnusableSockets(t *testing.T) {
	file, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer file.Close()

	startWith(t, handover{sockets: []*os.File{file}})
	_, err = Listener()
	assert.ErrorContains(t, err, "not a ListenStream=")

	startWith(t, handover{sockets: []*os.File{file, file}})
	_, err = Listener()
	assert.ErrorContains(t, err, "passed 2 sockets")
}
