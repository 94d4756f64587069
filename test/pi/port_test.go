//go:build pi

package pi

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// port is a connection to one of QEMU's serial ports, or to its monitor.
type port struct {
	conn  net.Conn
	lines *bufio.Reader
}

func listen(t *testing.T, path string) *net.UnixListener {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func accept(t *testing.T, listener *net.UnixListener) *port {
	require.NoError(t, listener.SetDeadline(time.Now().Add(patience)))
	conn, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return &port{conn: conn, lines: bufio.NewReader(conn)}
}

func (p *port) writeLine(t *testing.T, line string) {
	t.Helper()
	_, err := fmt.Fprintln(p.conn, line)
	require.NoError(t, err)
}

// readUntil returns the rest of the next line that holds the marker.
func (p *port) readUntil(t *testing.T, marker string) string {
	t.Helper()
	require.NoError(t, p.conn.SetReadDeadline(time.Now().Add(patience)))
	for {
		line, err := p.lines.ReadString('\n')
		require.NoError(t, err, "waiting for %q", marker)
		if _, rest, found := strings.Cut(line, marker); found {
			return strings.TrimRight(rest, "\r\n")
		}
	}
}
