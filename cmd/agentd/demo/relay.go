package demo

import (
	"net"
	"slices"
	"sync"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// relay is just enough of an MQTT broker for the demo: exact topics, and nothing retained.
// A full one would be linked into the daemon too, and keep a megabyte resident on every device.
type relay struct {
	net.Listener

	mu            sync.Mutex
	subscriptions []subscription
}

type subscription struct {
	topic string
	conn  net.Conn
}

// startRelay listens on a free loopback port until it is closed.
func startRelay() (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{Listener: listener}
	go func() {
		for conn, err := r.Accept(); err == nil; conn, err = r.Accept() {
			go r.serve(conn)
		}
	}()
	return r, nil
}

func (r *relay) url() string { return "tcp://" + r.Addr().String() }

func (r *relay) serve(conn net.Conn) {
	defer conn.Close()
	for packet, err := packets.ReadPacket(conn); err == nil; packet, err = packets.ReadPacket(conn) {
		if answer := r.handle(conn, packet); answer != nil && answer.Write(conn) != nil {
			return
		}
	}
}

func (r *relay) handle(conn net.Conn, packet packets.ControlPacket) (answer packets.ControlPacket) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch p := packet.(type) {
	case *packets.ConnectPacket:
		return packets.NewControlPacket(packets.Connack)
	case *packets.PingreqPacket:
		return packets.NewControlPacket(packets.Pingresp)
	case *packets.SubscribePacket:
		for _, topic := range p.Topics {
			r.subscriptions = append(r.subscriptions, subscription{topic, conn})
		}
		header := packets.FixedHeader{MessageType: packets.Suback}
		return &packets.SubackPacket{FixedHeader: header, MessageID: p.MessageID, ReturnCodes: make([]byte, len(p.Topics))}
	case *packets.PublishPacket:
		r.subscriptions = slices.DeleteFunc(r.subscriptions, func(s subscription) bool {
			return s.topic == p.TopicName && p.Copy().Write(s.conn) != nil
		})
		if p.Qos > 0 {
			return &packets.PubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Puback}, MessageID: p.MessageID}
		}
	}
	return nil
}
