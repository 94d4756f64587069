package mqtt

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// maxIncoming is the largest packet that is read into memory, in bytes.
const maxIncoming = 32 << 10

// limitedConn skips oversized messages. paho can refuse one only by hanging up: for ever, if it is retained.
// All subscriptions are at QoS 0, so no skipped message needs an answer.
type limitedConn struct {
	net.Conn
	log *slog.Logger
	in  *bufio.Reader
	// packet is what paho has not yet read of the current packet.
	packet bytes.Buffer
}

func (c *limitedConn) Read(p []byte) (int, error) {
	for c.packet.Len() == 0 {
		if err := c.readPacket(); err != nil {
			return 0, err
		}
	}
	return c.packet.Read(p)
}

func (c *limitedConn) readPacket() error {
	kind, err := c.in.ReadByte()
	if err != nil {
		return err
	}
	size, err := binary.ReadUvarint(c.in)
	switch {
	case err != nil:
	case size <= maxIncoming:
		c.packet.Write(binary.AppendUvarint([]byte{kind}, size))
		_, err = io.CopyN(&c.packet, c.in, int64(size))
	case kind>>4 == packets.Publish:
		c.log.Warn("ignored a command", "why", fmt.Sprintf("it is over %d KiB", maxIncoming>>10))
		_, err = io.CopyN(io.Discard, c.in, int64(size))
	default:
		err = packets.ErrPacketTooLarge
	}
	return err
}

// SetWriteDeadline does nothing, because paho would hold each write to enqueueTimeout.
func (c *limitedConn) SetWriteDeadline(time.Time) error { return nil }
