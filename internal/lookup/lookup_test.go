package lookup

import (
	"bufio"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAvahi(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	_, ok := askAvahi(t.Context(), socket, "broker.local")
	assert.False(t, ok, "Avahi is not installed")

	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	defer listener.Close()
	for answer, want := range map[string]string{"+ 2 0 broker.local 192.0.2.7": "192.0.2.7", "-15 Timeout reached": ""} {
		asked := make(chan string, 1)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				question, _ := bufio.NewReader(conn).ReadString('\n')
				fmt.Fprintln(conn, answer)
				asked <- question
			}
		}()
		address, ok := askAvahi(t.Context(), socket, "broker.local")
		assert.Equal(t, "RESOLVE-HOSTNAME-IPV4 broker.local\n", <-asked)
		assert.Equal(t, want, address)
		assert.Equal(t, want != "", ok)
	}
}
