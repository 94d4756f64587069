package mqtt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"agentd/internal/encode"
	"agentd/internal/health"
	"agentd/internal/wake"
)

// echoTimeout is how long a visitor waits for a hello that may never come.
const echoTimeout = time.Second

// Check logs in and sends itself a message, as the daemon would. Its error is a *health.Problem where the cause is known.
func Check(ctx context.Context, cfg Config, deviceID string) (summary string, err error) {
	if cfg.Broker == "" {
		return "off", nil
	}
	v, err := visit(ctx, cfg, deviceID)
	if err != nil {
		return "", err
	}
	defer v.client.leave()
	availability := "is not online"
	if v.retained()[v.topics.availability] == online {
		availability = "is online"
	}
	return fmt.Sprintf("connected to %s, where %s %s", v.client.broker, deviceID, availability), nil
}

// Remove takes the device out of Home Assistant and clears its retained topics.
// If its daemon is connected, they are still cleared, and the error says that they will come back.
func Remove(ctx context.Context, cfg Config, deviceID string) error {
	if cfg.Broker == "" {
		return errors.New("MQTT is off; set mqtt.broker to the broker that holds the device")
	}
	v, err := visit(ctx, cfg, deviceID)
	if err != nil {
		return err
	}
	defer v.client.leave()
	running := arrives(ctx, v.daemon)
	// Home Assistant may know the device even if the broker has forgotten it.
	var blanks []message
	for _, topic := range append(slices.Sorted(maps.Keys(v.retained())), v.topics.discovery) {
		blanks = append(blanks, retained(topic, nil))
	}
	if err := v.client.deliver(ctx, blanks...); err != nil {
		return err
	}
	if running {
		return &health.Problem{
			Code:    "still_online",
			Message: deviceID + " is removed, but its daemon is still online and will put it back",
			Fix:     "sudo systemctl stop agentd.socket agentd, then run this again; or set mqtt.discovery to false to keep it out of Home Assistant",
		}
	}
	return nil
}

// visitor is a short connection that watches one device's topics.
type visitor struct {
	topics topics
	client *client
	// echo signals the visitor's own hello, and daemon a daemon's.
	echo, daemon chan struct{}

	mu   sync.Mutex
	held map[string]string
}

// visit returns once its hello has come back, by when the broker has sent all that it retains.
func visit(ctx context.Context, cfg Config, deviceID string) (*visitor, error) {
	v := &visitor{
		topics: newTopics(cfg.DiscoveryPrefix, deviceID), held: map[string]string{},
		echo: make(chan struct{}, 1), daemon: make(chan struct{}, 1),
	}
	var err error
	if v.client, err = connect(ctx, cfg, login{id: newClientID(deviceID), receive: v.receive, oversized: func() {}}); err != nil {
		return nil, err
	}
	if err = v.client.subscribe(ctx, v.topics.base+"#"); err == nil {
		err = v.client.deliver(ctx, message{topic: v.topics.hello, payload: encode.JSON(hello{Ask: true})})
	}
	if err == nil && !arrives(ctx, v.echo) {
		err = v.client.broker.denied(&v.topics)
	}
	if err != nil {
		v.client.abandon()
		return nil, err
	}
	return v, nil
}

func (v *visitor) receive(m message) {
	if m.retained {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.held[m.topic] = string(m.payload)
	} else if h, ok := decodeHello(m); ok && m.topic == v.topics.hello {
		if h.Client == "" {
			wake.Signal(v.echo)
		} else {
			wake.Signal(v.daemon)
		}
	}
}

func (v *visitor) retained() map[string]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.held)
}

func arrives(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
	case <-time.After(echoTimeout):
	}
	return false
}
