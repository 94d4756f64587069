package mqtt

import (
	"bytes"
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// keepAliveConn takes the keep-alive over from paho, whose own wakes every 5 s to look at the clock.
// paho can only turn that off by telling the broker that there is none, so the CONNECT is put right on its way out.
type keepAliveConn struct {
	net.Conn
	// connected is set once the CONNECT, which is paho's first write, has gone.
	connected bool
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

// Read takes anything that the broker sends as the answer to a ping.
func (c *keepAliveConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		_ = c.Conn.SetReadDeadline(time.Time{}) // This fails only on a closed connection, where the next read fails too.
	}
	return n, err
}

// ping makes Read fail if the broker stays silent. It writes one whole packet, as paho does, so the two cannot interleave.
// A failure reaches paho's reader too.
func ping(conn net.Conn, timeout time.Duration) {
	_ = conn.SetReadDeadline(time.Now().Add(timeout))
	_ = packets.NewControlPacket(packets.Pingreq).Write(conn)
}
