package mqtt_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentd/mqtt"
	"agentd/test/testbed"
)

// inOwnNetwork runs the test again in new user and network namespaces, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	inside := testbed.Unshared(t, "--map-root-user", "--net")
	if inside {
		ip(t, "link set lo up")
	}
	return inside
}

// ip acts on the network namespace of the calling thread.
func ip(t *testing.T, format string, args ...any) {
	t.Helper()
	output, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// remote is another machine: a network namespace behind a veth pair, with a link to the broker.
type remote struct {
	*link
	t       *testing.T
	address string
	network *os.File
}

func newRemote(t *testing.T, subnet int, broker string) *remote {
	r := &remote{t: t, address: fmt.Sprintf("10.0.%d.2", subnet)}
	var listener net.Listener
	r.inside(func() {
		var err error
		r.network, err = os.Open("/proc/thread-self/ns/net")
		require.NoError(t, err)
		listener, err = net.Listen("tcp4", ":1883")
		require.NoError(t, err)
	})
	t.Cleanup(func() { r.network.Close() })
	const mac = "02:00:00:00:00:02"
	ip(t, "link add name near%d up type veth peer name far address %s netns /proc/%d/fd/%d", subnet, mac, os.Getpid(), r.network.Fd())
	ip(t, "address add 10.0.%d.1/24 dev near%d", subnet, subnet)
	// With no ARP to fail, nothing tells the publisher of a stall.
	ip(t, "neighbour add %s lladdr %s dev near%d", r.address, mac, subnet)
	r.inside(func() { ip(t, "link set far up") })
	r.resume()
	r.link = serveLink(t, listener, broker)
	return r
}

// inside runs work in the remote's namespace, which the first call makes.
func (r *remote) inside(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	require.NoError(r.t, err)
	defer home.Close()
	if r.network == nil {
		require.NoError(r.t, unix.Unshare(unix.CLONE_NEWNET))
	} else {
		require.NoError(r.t, unix.Setns(int(r.network.Fd()), unix.CLONE_NEWNET))
	}
	defer func() { require.NoError(r.t, unix.Setns(int(home.Fd()), unix.CLONE_NEWNET)) }()
	work()
}

// stall drops every packet without a word, as Wi-Fi does.
func (r *remote) stall() { r.inside(func() { ip(r.t, "address del %s/24 dev far", r.address) }) }

func (r *remote) resume() { r.inside(func() { ip(r.t, "address add %s/24 dev far", r.address) }) }

// The cases share one test, so that they share its 20 s of real time.
func TestARemoteBrokerMayStaySilentForTwentySeconds(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t) {
		return
	}
	broker := testbed.StartMosquitto(t, "log_type all")
	subscriber := broker.Subscribe("agentd/#")
	stalling, dead := newRemote(t, 1, broker.Address), newRemote(t, 2, broker.Address)
	through := func(far *remote, id string) *rig {
		r := start(t, configFor(far.address), mqtt.Device{ID: id})
		r.awaitHealthy()
		r.step(1)
		r.awaitAcknowledged()
		return r
	}
	idle, busy, full := through(stalling, "idle"), through(stalling, "busy"), through(stalling, "full")
	lostIdle, lostBusy := through(dead, "lost-idle"), through(dead, "lost-busy")

	stalling.stall()
	dead.stall()
	began := time.Now()
	busy.step(2)
	lostBusy.step(2)
	for seq := 2; seq <= 100; seq++ { // These are more than the socket can hold.
		full.Event([]byte(numbered(seq) + strings.Repeat(" ", 10_000)))
	}
	// This outlasts the timeout of a broker on loopback, and ends before an old kernel's retransmission at 12.6 s.
	time.Sleep(11 * time.Second)
	stalling.resume()

	// An idle link's silence counts from its last TCP probe, up to 2 s before the stall.
	for _, r := range []*rig{lostIdle, lostBusy} {
		require.Eventually(t, func() bool { return !r.Status().Connected }, patience, glance)
		assert.InDelta(t, 21, time.Since(began).Seconds(), 4)
	}
	subscriber.Await("agentd/busy/event", numbered(2))
	subscriber.Await("agentd/full/event", numbered(100))
	assert.Equal(t, span(1, 100), sequence(subscriber.Payloads("agentd/full/event")))
	for id, r := range map[string]*rig{"idle": idle, "busy": busy, "full": full} {
		assert.Equal(t, []string{"online"}, subscriber.Payloads("agentd/"+id+"/availability"), id)
		assert.Zero(t, r.Status().Reconnects, id)
		assert.Empty(t, r.board.Problems(), id)
	}

	assert.Contains(t, broker.Log(), "k30", "the keep-alive that the broker was given")
	// The broker gives up 45 s after it last heard from a client, so a ping must come 20 s before that.
	require.Eventually(t, func() bool { return strings.Contains(broker.Log(), "PINGREQ from agentd-idle") }, patience, 20*glance)
	assert.Less(t, time.Since(began), 25*time.Second)
}
