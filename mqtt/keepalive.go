package mqtt

import (
	"bytes"
	"net"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// keepAliveConn takes the keep-alive over from paho, whose own wakes every 5 s to look at the clock.
// paho can only turn that off by telling the broker that there is none, so the CONNECT is put right on its way out.
type keepAliveConn struct {
	net.Conn
	// connected is set once the CONNECT, which is paho's first write, has gone.
	connected bool
	// unanswered is set from a ping until the broker next sends anything.
	unanswered atomic.Bool
}

func (c *keepAliveConn) Write(p []byte) (int, error) {
	if c.connected {
		return c.Conn.Write(p)
	}
	c.connected = true
	packet, err := packets.ReadPacket(bytes.NewReader(p))
	if err != nil {
		return 0, err
	}
	if connect, ok := packet.(*packets.ConnectPacket); ok {
		connect.Keepalive = uint16(keepAlive / time.Second)
	}
	return len(p), packet.Write(c.Conn)
}

func (c *keepAliveConn) Read(p []byte) (int, error) {
	defer c.unanswered.Store(false)
	return c.Conn.Read(p)
}

// ping reports whether the last ping was answered. Checking it here saves a timer for each.
// It writes one whole packet, as paho does, so the two cannot interleave. A failure reaches paho's reader too.
func (c *keepAliveConn) ping() (alive bool) {
	if c.unanswered.Swap(true) {
		return false
	}
	_ = packets.NewControlPacket(packets.Pingreq).Write(c.Conn)
	return true
}
