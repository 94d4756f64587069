package mqtt

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"agentd/internal/encode"
	"agentd/mqtt/homeassistant"
	"agentd/protocol"
	"agentd/protocol/problem"
)

const (
	// goodbyeTimeout is how long a session that is stopping waits for the broker. After it, the will says "offline".
	goodbyeTimeout = 700 * time.Millisecond
	// retainedWait gives the broker time to hand over the discovery message that it retains, before that is replaced.
	retainedWait = 200 * time.Millisecond
	// accessWait is how long the session's own hello may take to come back, before the access list is blamed.
	accessWait = 5 * time.Second
)

// session is the life of one connection. It runs in one goroutine.
type session struct {
	*Publisher
	client *client

	// pending are the messages that the broker has yet to acknowledge, oldest first.
	pending []pendingMessage
	// ackTimer fires when the broker has owed an acknowledgement for too long.
	ackTimer *time.Timer
	// acknowledged is set by the first acknowledgement, and echoed by the return of the session's own hello.
	acknowledged, echoed bool
	// duplicateID is set while another daemon uses this device's id.
	duplicateID bool
	// displaced is set while Home Assistant's device with this id is one under another topic prefix.
	displaced bool

	discoveryTimer *time.Timer
	// oldDiscovery is the message that the broker retained from before this session.
	oldDiscovery []byte
	// birthSeen is set from Home Assistant's birth message until it is answered.
	birthSeen bool
}

type pendingMessage struct {
	token   paho.Token
	isEvent bool
}

// run returns why the connection ended.
func (s *session) run(ctx context.Context) error {
	defer s.client.abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(goodbyeTimeout, s.client.abort) })()
	filters := append(slices.Collect(maps.Keys(s.handlers)), s.topics.Availability, s.topics.hello, s.topics.discovery)
	if s.cfg.Discovery {
		// Home Assistant's birth topic is a setting of its own, which does not follow the prefix.
		filters = append(filters, defaultDiscoveryPrefix+"/status", s.cfg.DiscoveryPrefix+"/status")
	}
	if err := s.client.subscribe(filters...); err != nil {
		return err
	}
	s.outbox.connect()
	var clearing sync.WaitGroup
	defer clearing.Wait()
	clearCtx, stopClearing := context.WithCancel(ctx)
	defer stopClearing()
	clearing.Go(func() { s.clearLeftovers(clearCtx) })
	s.ackTimer, s.discoveryTimer = time.NewTimer(s.client.timeout), time.NewTimer(retainedWait)
	accessDue, pingDue := time.After(accessWait), time.After(pingInterval)

	err := s.sendRetained()
	for err == nil {
		select {
		case <-s.outbox.filled:
			err = s.sendBatch()
		case <-s.nextAck():
			err = s.sendBatch()
		case m := <-s.client.incoming:
			err = s.receive(m)
		case <-s.discoveryTimer.C:
			err = s.sendDiscovery()
		case <-pingDue:
			if !s.client.conn.ping() {
				err = problem.BrokerHung.With(s.url)
			}
			pingDue = time.After(pingInterval) // A ticker that was held up could leave no time for the answer.
			// The clocks are checked here, so that neither a timer nor the uptime adds a wake-up.
			s.timers.refresh()
			s.diagnostics.refresh(uptimeInterval)
		case <-accessDue:
			s.quickDrops = 0
			s.reportAccess()
		case <-s.ackTimer.C:
			err = problem.BrokerHung.With(s.url)
		case <-s.client.closed:
			err = problem.BrokerLost.With(s.url)
		case <-ctx.Done():
			return s.sayGoodbye()
		}
	}
	_ = s.collectAcks() // What was acknowledged before the end must not be sent again.
	return err
}

func (s *session) send(messages ...message) error {
	for _, m := range messages {
		token, err := s.client.publish(m)
		if err != nil {
			return err
		}
		s.outbox.published.Add(1)
		if m.qos == 0 {
			continue
		}
		if len(s.pending) == 0 {
			s.ackTimer.Reset(s.client.timeout)
		}
		s.pending = append(s.pending, pendingMessage{token, m.topic == s.topics.Event})
	}
	return nil
}

func (s *session) sendBatch() error {
	if err := s.collectAcks(); err != nil {
		return err
	}
	return s.send(s.outbox.take(len(s.pending))...)
}

// sendRetained publishes every retained topic afresh. "online" follows the values, so that no one acts on an old one.
func (s *session) sendRetained() error {
	s.timers.refresh()
	s.diagnostics.refresh(0)
	return s.send(append(s.outbox.snapshot(), retained(s.topics.Availability, []byte(online)), s.hello(true))...)
}

// sendDiscovery brings Home Assistant's entities up to date.
func (s *session) sendDiscovery() error {
	var messages []message
	if s.cfg.Discovery {
		for _, payload := range homeassistant.Discovery(s.device, s.topics.Topics, s.oldDiscovery) {
			messages = append(messages, retained(s.topics.discovery, payload))
		}
	} else if s.oldDiscovery != nil {
		messages = append(messages, retained(s.topics.discovery, nil))
	}
	if !s.device.HasLight() && homeassistant.OffersLight(s.oldDiscovery) {
		messages = append(messages, retained(s.topics.Light, nil), retained(s.topics.LEDs, nil))
	}
	s.oldDiscovery = nil
	if err := s.send(messages...); err != nil || !s.birthSeen {
		return err
	}
	s.birthSeen = false
	return s.sendRetained()
}

// sayGoodbye empties the outbox and publishes "offline". The abort after goodbyeTimeout cuts it short.
func (s *session) sayGoodbye() error {
	for batch := s.outbox.take(0); len(batch) > 0; batch = s.outbox.take(0) {
		if err := s.send(batch...); err != nil {
			return err
		}
	}
	// A broker acknowledges in order, so it then has all the rest.
	if err := s.client.deliver(retained(s.topics.Availability, []byte(offline))); err != nil {
		return err
	}
	s.client.disconnect()
	return nil
}

// nextAck is closed when the oldest pending message is acknowledged. It is nil while none is pending.
func (s *session) nextAck() <-chan struct{} {
	if len(s.pending) == 0 {
		return nil
	}
	return s.pending[0].token.Done()
}

// collectAcks forgets the messages that the broker has acknowledged.
func (s *session) collectAcks() error {
	for len(s.pending) > 0 {
		select {
		case <-s.nextAck():
		default:
			return nil
		}
		if err := s.client.check(s.pending[0].token); err != nil {
			return err
		}
		if shift(&s.pending).isEvent {
			s.outbox.acknowledge()
		}
		s.acknowledged = true
		s.ackTimer.Reset(s.client.timeout)
	}
	s.ackTimer.Stop()
	return nil
}

func (s *session) receive(m message) error {
	if handle, isCommand := s.handlers[m.topic]; isCommand {
		if err := handle.dispatch(m); err != nil {
			s.part.Log.Warn("ignored a command", "topic", m.topic, "why", err)
		}
		return nil
	}
	switch m.topic {
	case s.topics.hello:
		if other, ok := decodeHello(m); ok {
			return s.receiveHello(other)
		}
	case s.topics.Availability:
		if !m.retained && string(m.payload) == offline {
			// Another daemon with this id has left, or this is the late will of this device's last boot.
			s.duplicateID = false
			return s.sendRetained()
		}
	case s.topics.discovery:
		s.receiveDiscovery(m)
	default:
		if !m.retained && string(m.payload) == online && !s.birthSeen {
			// The delay is random, so that a house full of devices does not answer at once.
			s.birthSeen = true
			s.discoveryTimer.Reset(rand.N(time.Second))
		}
	}
	return nil
}

// receiveDiscovery also finds a daemon that has this id under another prefix, whose hello cannot be heard.
func (s *session) receiveDiscovery(m message) {
	switch owner := homeassistant.AvailabilityTopic(m.payload); {
	case m.retained:
		s.oldDiscovery = m.payload
		s.discoveryTimer.Reset(0)
	case s.cfg.Discovery && owner != "" && owner != s.topics.Availability:
		s.displaced = true
		s.part.Fail(problem.MQTTSharedDiscovery.With(s.device.ID))
	case s.displaced && owner == "": // The other has taken a new id.
		s.discoveryTimer.Reset(0)
	case s.displaced:
		s.displaced = false
		s.reportAccess()
	}
}

func (s *session) hello(ask bool) message {
	host, _ := os.Hostname() // It only helps a person to find the device.
	return message{topic: s.topics.hello, payload: encode.JSON(hello{Client: s.clientID, Host: host, Ask: ask})}
}

func (s *session) receiveHello(other hello) error {
	if other.Client == s.clientID {
		if !s.echoed && s.quickDrops < maxQuickDrops {
			s.part.Log.Info("connected", "broker", s.url)
		}
		s.echoed = true
		s.reportAccess()
		return nil
	}
	if other.Client != "" {
		s.duplicateID = true
		s.part.Fail(problem.MQTTDuplicateID.With(strconv.Quote(cmp.Or(protocol.PlainID(other.Host), "unknown")), s.device.ID))
	}
	if other.Ask {
		return s.send(s.hello(false))
	}
	return nil
}

// reportAccess reports whether the broker passes this device's messages on.
// After repeated disconnects, it reports nothing until the connection has lasted accessWait.
func (s *session) reportAccess() {
	switch {
	case s.quickDrops >= maxQuickDrops, s.duplicateID, s.displaced:
	case s.echoed:
		s.part.OK()
	case s.acknowledged:
		s.part.Fail(notAllowed(s.url, s.topics))
	}
}
