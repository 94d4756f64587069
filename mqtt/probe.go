package mqtt

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"agentd/internal/encode"
	"agentd/protocol/problem"
)

// helloTimeout is how long a probe waits for a hello that may never come.
const helloTimeout = time.Second

// Check logs in and sends itself a message, as the daemon would. Its error is a *health.Problem where the cause is known.
func Check(ctx context.Context, cfg Config, deviceID string) (summary string, err error) {
	if cfg.Broker == "" {
		return "off", nil
	}
	p, err := probeBroker(ctx, cfg, deviceID, "")
	if err != nil {
		return "", err
	}
	defer p.client.disconnect()
	availability := "is not online"
	if p.retained[p.topics.Availability] == online {
		availability = "is online"
	}
	return fmt.Sprintf("connected to %s, where %s %s", p.client.url, deviceID, availability), nil
}

// Remove takes the device out of Home Assistant and clears its retained topics.
// If its daemon is connected, they are still cleared, and the error says that they will come back.
func Remove(ctx context.Context, cfg Config, deviceID string) error {
	if cfg.Broker == "" {
		return errors.New("MQTT is off; set mqtt.broker to the broker that holds the device")
	}
	p, err := probeBroker(ctx, cfg, deviceID, "")
	if err != nil {
		return err
	}
	defer p.client.disconnect()
	defer context.AfterFunc(ctx, p.client.abort)()
	p.readUntil(&p.daemonSeen)
	p.retained[p.topics.discovery] = "" // Home Assistant may know the device even if the broker has forgotten it.
	if err := p.clear(slices.Collect(maps.Keys(p.retained))); err != nil {
		return err
	}
	if p.daemonSeen {
		return problem.MQTTStillOnline.With(deviceID)
	}
	return nil
}

// probe is a short connection that watches one device's topics.
type probe struct {
	topics   topics
	client   *client
	retained map[string]string
	// owner is the client id of the daemon that is probing, if one is.
	owner string
	// echoed is set by the probe's own hello, and daemonSeen by that of any daemon but its owner.
	echoed, daemonSeen bool
}

// probeBroker returns once its hello has come back, by when the broker has sent all that it retains.
func probeBroker(ctx context.Context, cfg Config, deviceID, owner string) (*probe, error) {
	client, err := connect(ctx, cfg, newClientID(deviceID), "", slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, client.abort)()
	p := &probe{topics: newTopics(cfg, deviceID), client: client, owner: owner, retained: map[string]string{}}
	if err := p.sayHello(); err != nil {
		client.abort()
		return nil, err
	}
	return p, nil
}

func (p *probe) sayHello() error {
	if err := p.client.subscribe(p.topics.base+"#", p.topics.discovery); err != nil {
		return err
	}
	token, err := p.client.publish(message{topic: p.topics.hello, payload: encode.JSON(hello{Ask: true}), qos: 1})
	if err != nil || p.readUntil(&p.echoed) {
		return err
	}
	// The access list is to blame only if the broker has had the hello, and the echo still does not come.
	if err := p.client.await(token, nil); err != nil || p.readUntil(&p.echoed) {
		return err
	}
	return notAllowed(p.client.url, p.topics)
}

func (p *probe) clear(topics []string) error {
	for _, topic := range topics {
		if err := p.client.deliver(retained(topic, nil)); err != nil {
			return err
		}
	}
	return nil
}

// readUntil takes in messages until one sets the flag, for helloTimeout at most, and returns the flag.
func (p *probe) readUntil(flag *bool) bool {
	for timeout := time.After(helloTimeout); !*flag; {
		select {
		case m := <-p.client.incoming:
			if m.retained {
				p.retained[m.topic] = string(m.payload)
			} else if h, ok := decodeHello(m); ok && m.topic == p.topics.hello {
				p.echoed = p.echoed || h.Client == ""
				p.daemonSeen = p.daemonSeen || h.Client != "" && h.Client != p.owner
			}
		case <-timeout:
			return false
		}
	}
	return true
}
