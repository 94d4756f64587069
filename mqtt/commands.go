package mqtt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

var errOversized = fmt.Errorf("it is over %d KiB", maxIncoming>>10)

// receive runs in paho's goroutine, so a command that waits holds up no publishing.
func (s *session) receive(ctx context.Context, m message) {
	if m.topic != s.topics.lightSet && m.topic != s.topics.interruptSet {
		select {
		case s.heard <- m:
		case <-ctx.Done():
		case <-s.ended:
		}
		return
	}
	// An empty message is someone clearing a retained one.
	if len(m.payload) > 0 && ctx.Err() == nil {
		if err := s.obey(m); err != nil {
			s.complain(m.topic, err)
		}
	}
}

func (p *Publisher) obey(command message) error {
	payload := bytes.TrimSpace(bytes.TrimPrefix(command.payload, []byte("\ufeff")))
	switch {
	case command.retained:
		return fmt.Errorf("it is retained, so it may be old; clear it with: mosquitto_pub -r -n -t %s", command.topic)
	case command.topic == p.topics.interruptSet:
		if !bytes.EqualFold(payload, []byte("PRESS")) {
			return fmt.Errorf("%.40q is not PRESS", payload)
		}
		p.commands.Interrupt()
	case !p.device.hasLight():
		return errors.New("this device has no LEDs that can glow or dim")
	default:
		change, err := decodeLight(payload)
		if err != nil {
			return err
		}
		p.commands.Light(change)
	}
	return nil
}

func (p *Publisher) complain(topic string, why error) {
	if p.complaints.Allow() {
		p.part.Log.Warn("ignored a command", "topic", topic, "why", fmt.Sprintf("%.200s", why.Error()))
	}
}
