package mqtt

import (
	"io"
	"net"
	"testing"
	"testing/synctest"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPingFailsOnlyIfTheLastGotNoAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, broker := net.Pipe()
		defer ours.Close()
		conn := &keepAliveConn{Conn: ours}
		go func() { _, _ = io.Copy(io.Discard, conn) }()
		go func() {
			for range 2 {
				_, _ = packets.ReadPacket(broker)
				assert.NoError(t, packets.NewControlPacket(packets.Pingresp).Write(broker))
			}
			_, _ = io.Copy(io.Discard, broker)
		}()
		for _, alive := range []bool{true, true, true, false} {
			require.Equal(t, alive, conn.ping())
			synctest.Wait()
		}
	})
}
