package testbed

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentd/internal/wake"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/require"
)

// MQTTMessage is one message as a Subscriber received it.
type MQTTMessage struct {
	Topic    string
	Payload  string
	Retained bool
	At       time.Time
}

// Subscriber is a real MQTT client that keeps all it receives. It does not outlive a restart of the broker.
type Subscriber struct {
	t       testing.TB
	client  paho.Client
	arrived chan struct{}

	mu       sync.Mutex
	messages map[string][]MQTTMessage
	// awaited counts the messages of each topic that Await has passed.
	awaited map[string]int
}

// Subscribe connects a new client, and returns once it is subscribed to the filters.
func (m *Mosquitto) Subscribe(filters ...string) *Subscriber {
	m.t.Helper()
	s := &Subscriber{t: m.t, arrived: make(chan struct{}, 1), messages: map[string][]MQTTMessage{}, awaited: map[string]int{}}
	s.client = paho.NewClient(paho.NewClientOptions().AddBroker(m.URL).SetAutoReconnect(false).SetKeepAlive(0).
		SetDefaultPublishHandler(s.receive))
	s.finish(s.client.Connect())
	m.t.Cleanup(s.Close)
	for _, filter := range filters {
		s.finish(s.client.Subscribe(filter, 0, nil))
	}
	return s
}

// Retained returns the payload of each retained topic under filter, as a new subscriber finds them.
func (m *Mosquitto) Retained(filter string) map[string]string {
	m.t.Helper()
	// The broker sends what is retained before anything published later.
	marker := "testbed/" + rand.Text()
	s := m.Subscribe(filter, marker)
	defer s.Close()
	s.Publish(marker, "end")
	s.Await(marker, "end")
	s.mu.Lock()
	defer s.mu.Unlock()
	retained := map[string]string{}
	for topic, messages := range s.messages {
		if messages[0].Retained {
			retained[topic] = messages[0].Payload
		}
	}
	return retained
}

// Await returns the next message on topic whose payload contains text, and fails the test if none comes.
// Each call goes on from the message that the last call for that topic returned.
func (s *Subscriber) Await(topic, text string) MQTTMessage {
	s.t.Helper()
	deadline := time.After(Patience)
	for {
		if message, found := s.next(topic, text); found {
			return message
		}
		select {
		case <-s.arrived:
		case <-deadline:
			got := s.Payloads(topic)
			require.FailNow(s.t, "no such message", "wanted %q on %s; the last were %q", text, topic, got[max(0, len(got)-20):])
		}
	}
}

// Messages returns everything received on topic so far.
func (s *Subscriber) Messages(topic string) []MQTTMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages[topic])
}

// All returns everything received so far, a line for each message: its topic, a space and its payload.
func (s *Subscriber) All() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all strings.Builder
	for topic, messages := range s.messages {
		for _, message := range messages {
			all.WriteString(topic + " " + message.Payload + "\n")
		}
	}
	return all.String()
}

// Payloads returns the payloads of Messages.
func (s *Subscriber) Payloads(topic string) []string {
	var payloads []string
	for _, message := range s.Messages(topic) {
		payloads = append(payloads, message.Payload)
	}
	return payloads
}

// Publish returns once the broker has the message.
func (s *Subscriber) Publish(topic, payload string) {
	s.t.Helper()
	s.finish(s.client.Publish(topic, 1, false, payload))
}

// Retain is Publish for a retained message.
func (s *Subscriber) Retain(topic, payload string) {
	s.t.Helper()
	s.finish(s.client.Publish(topic, 1, true, payload))
}

// Close disconnects before the test ends.
func (s *Subscriber) Close() { s.client.Disconnect(100) }

func (s *Subscriber) receive(_ paho.Client, m paho.Message) {
	message := MQTTMessage{Topic: m.Topic(), Payload: string(m.Payload()), Retained: m.Retained(), At: time.Now()}
	s.mu.Lock()
	s.messages[message.Topic] = append(s.messages[message.Topic], message)
	s.mu.Unlock()
	wake.Signal(s.arrived)
}

func (s *Subscriber) next(topic, text string) (MQTTMessage, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range s.messages[topic][s.awaited[topic]:] {
		s.awaited[topic]++
		if strings.Contains(message.Payload, text) {
			return message, true
		}
	}
	return MQTTMessage{}, false
}

func (s *Subscriber) finish(token paho.Token) {
	s.t.Helper()
	require.True(s.t, token.WaitTimeout(Patience), "the broker did not answer")
	require.NoError(s.t, token.Error())
}
