package client

import (
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWatchGoesOnAfterALineThatWasCutShort(t *testing.T) {
	const whole = `{"event_type":"button_pressed","seq":3}` + "\n"
	address := &net.UnixAddr{Name: filepath.Join(t.TempDir(), "s"), Net: "unix"}
	listener, err := net.ListenUnix("unix", address)
	require.NoError(t, err)
	defer listener.Close()
	for _, asJSON := range []bool{false, true} {
		conn, err := net.DialUnix("unix", nil, address)
		require.NoError(t, err)
		daemon, err := listener.AcceptUnix()
		require.NoError(t, err)
		_, err = io.WriteString(daemon, `{"event_type":"agent_er`+"\n"+`{"error":"dropped 2 line(s)","dropped":2}`+"\n"+whole)
		require.NoError(t, err)
		require.NoError(t, daemon.CloseWrite())

		var out strings.Builder
		require.EqualError(t, Watch(t.Context(), conn, asJSON, &out), "the daemon has stopped")
		assert.Contains(t, out.String(), "button_pressed")
		assert.NotContains(t, out.String(), "agent_er")
		conn.Close()
		daemon.Close()
	}
}
