package mqtt

import (
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAPingThatGetsNoAnswerEndsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, broker := net.Pipe()
		defer ours.Close()
		failed := make(chan error, 1)
		go func() {
			_, err := io.Copy(io.Discard, &keepAliveConn{Conn: ours})
			failed <- err
		}()
		go func() {
			_, _ = packets.ReadPacket(broker)
			assert.NoError(t, packets.NewControlPacket(packets.Pingresp).Write(broker))
			_, _ = packets.ReadPacket(broker)
		}()

		ping(ours, loopbackTimeout)
		time.Sleep(time.Hour)
		require.Empty(t, failed)

		began := time.Now()
		ping(ours, loopbackTimeout)
		require.ErrorIs(t, <-failed, os.ErrDeadlineExceeded)
		assert.Equal(t, loopbackTimeout, time.Since(began))
	})
}
