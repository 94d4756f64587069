package mqtt

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"agentd/internal/encode"
	"agentd/internal/health"
	"agentd/internal/wake"
)

const (
	// earlierWait gives the broker time to hand over the discovery message that it retains, before that is replaced.
	earlierWait = 200 * time.Millisecond
	verdictWait = 5 * time.Second
)

// hello is how the users of one device id find each other.
type hello struct {
	// Client is a daemon's client id. A visitor from the command line gives none.
	Client string `json:"client,omitempty"`
	Host   string `json:"host,omitempty"`
	// Ask wants a hello from every other daemon with this id.
	Ask bool `json:"ask,omitempty"`
}

func decodeHello(m message) (h hello, ok bool) {
	ok = !m.retained && json.Unmarshal(m.payload, &h) == nil
	return h, ok
}

func (s *session) filters() []string {
	filters := []string{s.topics.availability, s.topics.hello, s.topics.discovery, s.topics.lightSet, s.topics.interruptSet}
	if s.cfg.Discovery {
		// Home Assistant's birth topic is a setting of its own, which does not follow the prefix.
		filters = append(filters, defaultPrefix+"/status", s.cfg.DiscoveryPrefix+"/status")
	}
	return filters
}

// assert publishes every retained topic afresh. "online" follows the values, so that no one acts on an old one.
func (s *session) assert() error {
	wake.Signal(s.outbox.filled)
	return s.send(append(s.outbox.snapshot(), retained(s.topics.availability, []byte(online)), s.hello(true))...)
}

func (s *session) hello(ask bool) message {
	host, _ := os.Hostname() // It only helps a person to find the device.
	return message{topic: s.topics.hello, payload: encode.JSON(hello{Client: s.clientID, Host: host, Ask: ask})}
}

// react deals with a message that is not a command.
func (s *session) react(m message) error {
	switch m.topic {
	case s.topics.hello:
		return s.meet(m)
	case s.topics.availability:
		if !m.retained && string(m.payload) == offline {
			// A namesake has left, or this is the late will of this device's last boot.
			s.namesake = false
			return s.assert()
		}
	case s.topics.discovery:
		if m.retained {
			s.earlier = m.payload
			s.announcement.Reset(0)
		}
	default:
		if !m.retained && string(m.payload) == online && !s.reborn {
			// The delay is random, so that a house full of devices does not answer at once.
			s.reborn = true
			s.announcement.Reset(rand.N(time.Second))
		}
	}
	return nil
}

func (s *session) meet(m message) error {
	other, ok := decodeHello(m)
	switch {
	case !ok:
		return nil
	case other.Client == s.clientID:
		if !s.echoed && !s.suspect {
			s.verdict.Stop()
			s.part.Log.Info("connected", "broker", s.broker.String())
		}
		s.echoed = true
		s.judge()
		return nil
	case other.Client != "":
		s.namesake = true
		s.part.Fail(&health.Problem{
			Code:    "duplicate_id",
			Message: fmt.Sprintf("another agentd, on host %.64q, also has the id %q, so the two overwrite each other's topics", other.Host, s.device.ID),
			Fix:     "give each its own device.id in the config, then: sudo systemctl restart agentd",
		})
	}
	if other.Ask {
		return s.send(s.hello(false))
	}
	return nil
}

// judge reports whether the broker passes this device's messages on.
func (s *session) judge() {
	switch {
	case s.suspect, s.namesake:
	case s.echoed:
		s.part.OK()
	case s.acknowledged:
		s.part.Fail(s.broker.denied(&s.topics))
	}
}

// announce brings Home Assistant's picture of the device up to date.
func (s *session) announce() error {
	var messages []message
	if s.cfg.Discovery {
		current := describe(s.device, &s.topics)
		if removal, needed := current.removing(s.earlier); needed {
			messages = append(messages, retained(s.topics.discovery, encode.JSON(removal)))
		}
		messages = append(messages, retained(s.topics.discovery, encode.JSON(current)))
	} else if s.earlier != nil {
		messages = append(messages, retained(s.topics.discovery, nil))
	}
	if !s.device.hasLight() && hadLight(s.earlier) {
		messages = append(messages, retained(s.topics.light, nil))
	}
	reborn := s.reborn
	s.earlier, s.reborn = nil, false
	if err := s.send(messages...); err != nil || !reborn {
		return err
	}
	return s.assert()
}
