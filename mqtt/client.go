package mqtt

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"agentd/protocol/problem"
)

const (
	// loopbackTimeout is how long a broker on this machine may owe an answer. Any other has linkTimeout.
	loopbackTimeout = 10 * time.Second
	// keepAlive sets how soon the broker publishes the will of a device that lost power: after one and a half of it.
	keepAlive = 30 * time.Second
	// pingInterval keeps that moment more than linkTimeout away.
	pingInterval = 20 * time.Second
	// enqueueTimeout bounds one call of paho's Publish, which would go on waiting after its connection has ended.
	enqueueTimeout = 200 * time.Millisecond
)

var errTLS = errors.New("TLS handshake failed")

// message is one MQTT message, in either direction.
type message struct {
	topic    string
	payload  []byte
	qos      byte
	retained bool
}

func retained(topic string, payload []byte) message {
	return message{topic: topic, payload: payload, qos: 1, retained: true}
}

// newClientID is different each time, so that neither a probe nor a device with the same id can evict a daemon.
func newClientID(deviceID string) string { return "agentd-" + deviceID + "-" + rand.Text()[:8] }

// client is one connection. It is never reopened.
type client struct {
	url    string
	socket *net.TCPConn
	conn   keepAliveConn
	paho   paho.Client
	// timeout is how long the broker may owe an answer.
	timeout  time.Duration
	incoming chan message
	// closed is closed by markClosed, whichever side ends the connection.
	closed     <-chan struct{}
	markClosed func()
}

// connect returns a client that the broker has accepted, or a *health.Problem.
// If willTopic is set, it gets a retained "offline" when the connection breaks.
func connect(ctx context.Context, cfg Config, id, willTopic string, log *slog.Logger) (*client, error) {
	broker, err := cfg.endpoint()
	if err != nil {
		return nil, err
	}
	socket, err := dial(ctx, broker)
	if err != nil {
		return nil, explainDial(err, broker.String())
	}
	secrets, err := readCredentials(cfg, broker)
	if err != nil {
		socket.Close()
		return nil, err
	}
	open, markClosed := context.WithCancel(context.Background())
	c := &client{
		url: broker.String(), socket: socket, conn: keepAliveConn{Conn: socket}, timeout: linkTimeout,
		incoming: make(chan message, 16), closed: open.Done(), markClosed: markClosed,
	}
	if socket.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() {
		c.timeout = loopbackTimeout
	}
	options := c.options(log).SetClientID(id).SetUsername(secrets.username).SetPassword(secrets.password)
	if willTopic != "" {
		options.SetWill(willTopic, offline, 1, true)
	}
	c.paho = paho.NewClient(options)
	if err := c.handshake(ctx, broker, secrets); err != nil {
		c.abort()
		return nil, explainHandshake(err, c.url, secrets)
	}
	return c, nil
}

func (c *client) options(log *slog.Logger) *paho.ClientOptions {
	return paho.NewClientOptions().
		AddBroker(c.url).SetProtocolVersion(4).SetAutoReconnect(false).SetLogger(slog.New(slog.DiscardHandler)).
		SetKeepAlive(0).SetWriteTimeout(enqueueTimeout).
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) {
			return &limitedConn{Conn: &c.conn, in: bufio.NewReader(quickAckReader{&c.conn, c.socket}), log: log}, nil
		}).
		SetConnectionLostHandler(func(paho.Client, error) { c.markClosed() }).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
			select {
			case c.incoming <- message{topic: m.Topic(), payload: m.Payload(), retained: m.Retained()}:
			case <-c.closed:
			}
		})
}

func (c *client) handshake(ctx context.Context, broker endpoint, secrets *credentials) (err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { c.socket.Close() })()
	if broker.secure {
		if c.conn.Conn, err = secrets.encrypt(ctx, c.socket, broker.host); err != nil {
			return errors.Join(errTLS, err, ctx.Err())
		}
	}
	token := c.paho.Connect()
	<-token.Done() // Closing the socket ends the wait.
	if token.Error() != nil {
		return errors.Join(token.Error(), ctx.Err())
	}
	return nil
}

// subscribe returns once the broker has answered. A filter that it refuses stops none of the others.
func (c *client) subscribe(filters ...string) error {
	wanted := map[string]byte{}
	for _, filter := range filters {
		wanted[filter] = 0
	}
	return c.await(c.paho.SubscribeMultiple(wanted, nil), nil)
}

// publish waits for room in the socket, but not for the broker's answer.
func (c *client) publish(m message) (paho.Token, error) {
	for deadline := time.Now().Add(c.timeout); time.Now().Before(deadline); {
		began := time.Now()
		token := c.paho.Publish(m.topic, m.qos, m.retained, m.payload)
		// paho's timeout has no error value of its own, so it is known by how long it took.
		if token.Error() == nil || time.Since(began) < enqueueTimeout {
			return token, c.check(token)
		}
	}
	return nil, problem.BrokerHung.With(c.url)
}

// deliver returns once the broker has the message. It is for the end of a connection, and discards what comes in.
func (c *client) deliver(m message) error {
	token, err := c.publish(m)
	if err != nil {
		return err
	}
	return c.await(token, c.incoming)
}

// await waits for an answer. Unread messages can hold that up, so a caller with no use for them passes c.incoming.
func (c *client) await(token paho.Token, discard <-chan message) error {
	for overdue := time.After(c.timeout); ; {
		select {
		case <-discard:
		case <-token.Done():
			return c.check(token)
		case <-c.closed:
			return problem.BrokerLost.With(c.url)
		case <-overdue:
			return problem.BrokerHung.With(c.url)
		}
	}
}

func (c *client) check(token paho.Token) error {
	if token.Error() != nil {
		return problem.BrokerLost.With(c.url)
	}
	return nil
}

// disconnect ends the connection so that the broker forgets the will.
func (c *client) disconnect() {
	c.markClosed()
	c.paho.Disconnect(100)
	c.socket.Close()
}

// abort ends the connection so that the broker publishes the will. It is harmless after disconnect.
func (c *client) abort() {
	// A frozen broker reads what it was sent whenever it wakes. After a reset its first answer fails, and it stops there.
	_ = c.socket.SetLinger(0)
	c.socket.Close()
	c.markClosed()
	c.paho.Disconnect(0)
}
