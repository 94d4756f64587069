package mqtt_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

// link is a network between a publisher and a broker, which can fail while the broker's subscribers stay.
type link struct {
	url       string
	swallowed testbed.Output

	mu               sync.Mutex
	down, swallowing bool
	forbidden        string
	conns            []net.Conn
}

func newLink(t *testing.T, broker string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return serveLink(t, listener, broker)
}

func serveLink(t *testing.T, listener net.Listener, broker string) *link {
	l := &link{url: "tcp://" + listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		l.cut()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(conn, broker)
		}
	}()
	return l
}

func (l *link) carry(near net.Conn, broker string) {
	defer near.Close()
	far, err := net.Dial("tcp", broker)
	if err != nil {
		return
	}
	defer far.Close()
	l.mu.Lock()
	down := l.down
	l.conns = append(l.conns, near, far)
	l.mu.Unlock()
	if !down {
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(lossy{l, far}, near)
	}
}

type lossy struct {
	*link
	far net.Conn
}

func (l lossy) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.swallowing {
		return l.swallowed.Write(data)
	}
	if l.forbidden != "" && strings.Contains(string(data), l.forbidden) {
		return 0, net.ErrClosed
	}
	return l.far.Write(data)
}

// swallow loses all that the publisher sends, without telling it.
func (l *link) swallow() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.swallowing = true
}

// forbid hangs up when the publisher sends text, as some brokers do at a topic outside their access list.
func (l *link) forbid(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forbidden = text
}

func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = true
	for _, conn := range l.conns {
		conn.Close()
	}
}

func (l *link) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down, l.swallowing, l.forbidden = false, false, ""
}
