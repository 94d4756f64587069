package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// answerTimeout is how long a broker may owe an answer before it counts as hung.
	answerTimeout = 10 * time.Second
	// keepAlive sets how soon the broker publishes the will of a device that lost power: after one and a half of it.
	keepAlive = 30 * time.Second
	// handOverTimeout bounds paho's Publish, which goes on waiting after its connection has ended.
	handOverTimeout = time.Second
)

var errTLS = errors.New("TLS handshake failed")

// message is one MQTT message, in either direction.
type message struct {
	topic    string
	payload  []byte
	qos      byte
	retained bool
}

// login is how one client presents itself, and where its messages go.
type login struct {
	id string
	// willTopic, if set, gets a retained "offline" when the connection breaks.
	willTopic string
	receive   func(message)
	oversized func()
}

// newClientID is different for each process, so that no visitor or namesake can evict a daemon.
func newClientID(deviceID string) string { return "agentd-" + deviceID + "-" + rand.Text()[:8] }

// client is one connection. It is never reopened.
type client struct {
	broker endpoint
	socket *net.TCPConn
	wire   *wire
	paho   paho.Client
	lost   chan struct{}
}

// connect returns a client that the broker has accepted, or a *health.Problem.
func connect(ctx context.Context, cfg Config, as login) (*client, error) {
	broker, err := cfg.endpoint()
	if err != nil {
		return nil, err
	}
	socket, err := dial(ctx, broker)
	if err != nil {
		return nil, broker.explainDial(err)
	}
	c := &client{broker: broker, socket: socket, lost: make(chan struct{})}
	secrets, err := readCredentials(cfg, broker)
	if err != nil {
		socket.Close()
		return nil, err
	}
	if err := c.handshake(ctx, secrets, as); err != nil {
		socket.Close()
		return nil, broker.explainHandshake(err, secrets)
	}
	return c, nil
}

func (c *client) handshake(ctx context.Context, secrets *credentials, as login) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { c.socket.Close() })()

	var conn net.Conn = c.socket
	if c.broker.secure {
		var err error
		if conn, err = secrets.encrypt(ctx, conn, c.broker.host); err != nil {
			return errors.Join(errTLS, err, ctx.Err())
		}
	}
	c.wire = newWire(conn, as.oversized)
	c.paho = paho.NewClient(c.options(secrets, as))
	token := c.paho.Connect()
	<-token.Done() // Closing the socket ends the wait.
	if token.Error() != nil {
		return errors.Join(token.Error(), ctx.Err())
	}
	return nil
}

func (c *client) options(secrets *credentials, as login) *paho.ClientOptions {
	options := paho.NewClientOptions().
		AddBroker(c.broker.String()).SetClientID(as.id).SetProtocolVersion(4).
		SetUsername(c.broker.username).SetPassword(secrets.password).
		SetAutoReconnect(false).SetStore(noStore{}).SetLogger(slog.New(slog.DiscardHandler)).
		SetKeepAlive(keepAlive).SetPingTimeout(answerTimeout).SetWriteTimeout(handOverTimeout).
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return c.wire, nil }).
		SetConnectionLostHandler(func(paho.Client, error) { close(c.lost) }).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
			as.receive(message{topic: m.Topic(), payload: m.Payload(), retained: m.Retained()})
		})
	if as.willTopic != "" {
		options.SetWill(as.willTopic, offline, 1, true)
	}
	return options
}

// subscribe returns once the broker has answered. A filter that it refuses stops none of the others.
func (c *client) subscribe(ctx context.Context, filters ...string) error {
	wanted := map[string]byte{}
	for _, filter := range filters {
		wanted[filter] = 0
	}
	return c.await(ctx, c.paho.SubscribeMultiple(wanted, nil))
}

// publish sends the messages in one write, and gives each one's token to sent. It does not wait for the broker.
func (c *client) publish(messages []message, sent func(message, paho.Token)) error {
	c.wire.gather(len(messages))
	for _, m := range messages {
		token := c.paho.Publish(m.topic, m.qos, m.retained, m.payload)
		if token.Error() != nil {
			return c.broker.lost()
		}
		sent(m, token)
	}
	return nil
}

// deliver publishes at QoS 1, and returns once the broker has everything.
func (c *client) deliver(ctx context.Context, messages ...message) error {
	for i := range messages {
		messages[i].qos = 1
	}
	var last paho.Token
	if err := c.publish(messages, func(_ message, token paho.Token) { last = token }); err != nil {
		return err
	}
	return c.await(ctx, last) // A broker acknowledges in order.
}

func (c *client) await(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		if token.Error() != nil {
			return c.broker.lost()
		}
		return nil
	case <-c.lost:
		return c.broker.lost()
	case <-ctx.Done():
	case <-time.After(answerTimeout):
	}
	return c.broker.hung()
}

// leave says goodbye, so that the broker forgets the will.
func (c *client) leave() {
	c.paho.Disconnect(100)
	c.socket.Close()
}

// abandon hangs up, so that the broker publishes the will. It is harmless after leave.
func (c *client) abandon() {
	// A frozen broker reads what it was sent whenever it wakes. After a reset its first answer fails, and it stops there.
	_ = c.socket.SetLinger(0)
	c.socket.Close()
	c.paho.Disconnect(0)
}

// noStore keeps paho from holding a second copy of what the outbox would resend.
type noStore struct{}

func (noStore) Open()                             {}
func (noStore) Put(string, packets.ControlPacket) {}
func (noStore) Get(string) packets.ControlPacket  { return nil }
func (noStore) All() []string                     { return nil }
func (noStore) Del(string)                        {}
func (noStore) Close()                            {}
func (noStore) Reset()                            {}
