package mqtt

import (
	"context"
	"time"

	"agentd/internal/wake"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// farewellTimeout is how long a closing session waits for the broker. After it, the will says "offline" instead.
const farewellTimeout = 700 * time.Millisecond

// session is the life of one connection. Only receive runs outside its goroutine.
type session struct {
	*Publisher
	client *client
	// heard carries the messages that are not commands, until ended is closed.
	heard chan message
	ended chan struct{}

	batch []message
	// owed are the messages that the broker has yet to acknowledge, oldest first.
	owed []receipt
	// overdue fires when the broker has owed an answer for too long.
	overdue      *time.Timer
	acknowledged bool

	// verdict fires when the session's own hello should have come back, which sets echoed.
	verdict *time.Timer
	echoed  bool
	// suspect holds back good news until the verdict, after connections that the broker dropped at once.
	suspect bool
	// namesake is set while another daemon uses this device's id.
	namesake bool
	// announcement fires when discovery is due.
	announcement *time.Timer
	// earlier is the discovery message that the broker held before this session.
	earlier []byte
	// reborn is set from Home Assistant's birth until the announcement.
	reborn bool
}

// receipt is an awaited acknowledgement, and how many events it vouches for.
type receipt struct {
	token  paho.Token
	events int
}

// run returns why the connection ended.
func (s *session) run(ctx context.Context) error {
	// Closing the socket frees a write that is stuck.
	defer context.AfterFunc(ctx, func() {
		select {
		case <-s.ended:
		case <-time.After(farewellTimeout):
			s.client.socket.Close()
		}
	})()
	if err := s.client.subscribe(ctx, s.filters()...); err != nil {
		return err
	}
	s.overdue, s.verdict, s.announcement = time.NewTimer(answerTimeout), time.NewTimer(verdictWait), time.NewTimer(earlierWait)
	defer s.overdue.Stop()
	defer s.verdict.Stop()
	defer s.announcement.Stop()
	s.outbox.connect()
	defer s.outbox.disconnect()

	err := s.assert()
	for err == nil && ctx.Err() == nil {
		err = s.step(ctx)
	}
	if err == nil {
		return s.farewell()
	}
	_ = s.settle() // What was acknowledged before the end must not be sent again.
	return err
}

// step waits for one thing to happen, and deals with it.
func (s *session) step(ctx context.Context) error {
	select {
	case <-s.outbox.filled:
		return s.sendWaiting()
	case <-s.nextAnswer():
		return s.sendWaiting()
	case m := <-s.heard:
		return s.react(m)
	case <-s.announcement.C:
		return s.announce()
	case <-s.verdict.C:
		s.suspect = false
		s.judge()
		return nil
	case <-s.overdue.C:
		return s.broker.hung()
	case <-s.client.lost:
		return s.broker.lost()
	case <-ctx.Done():
		return nil
	}
}

// sendWaiting sends one batch from the outbox.
func (s *session) sendWaiting() error {
	if err := s.settle(); err != nil {
		return err
	}
	s.batch = s.outbox.take(s.batch[:0], len(s.owed))
	if len(s.batch) == 0 {
		return nil
	}
	defer clear(s.batch)
	wake.Signal(s.outbox.filled) // There may be more.
	return s.send(s.batch...)
}

func (s *session) send(messages ...message) error {
	wasClear, events := len(s.owed) == 0, 0
	err := s.client.publish(messages, func(m message, token paho.Token) {
		if m.topic == s.topics.event {
			events++
		}
		if m.qos > 0 {
			s.owed, events = append(s.owed, receipt{token, events}), 0
		}
	})
	if err == nil {
		s.outbox.countPublished(len(messages))
	}
	if wasClear && len(s.owed) > 0 {
		s.overdue.Reset(answerTimeout)
	}
	return err
}

// nextAnswer is closed when the oldest message is acknowledged. It is nil while nothing is owed.
func (s *session) nextAnswer() <-chan struct{} {
	if len(s.owed) == 0 {
		return nil
	}
	return s.owed[0].token.Done()
}

// settle strikes off what the broker has acknowledged.
func (s *session) settle() (err error) {
	answers, events := 0, 0
	for isClosed(s.nextAnswer()) {
		if s.owed[0].token.Error() != nil {
			err = s.broker.lost()
			break
		}
		answers, events = answers+1, events+s.owed[0].events
		s.owed[0] = receipt{}
		s.owed = s.owed[1:]
	}
	if answers == 0 {
		return err
	}
	s.acknowledged = true
	s.outbox.confirm(events)
	if len(s.owed) == 0 {
		s.overdue.Stop()
	} else {
		s.overdue.Reset(answerTimeout)
	}
	return err
}

// farewell empties the outbox and says "offline", for as long as the broker keeps up.
func (s *session) farewell() error {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	for {
		if err := s.sendWaiting(); err != nil {
			return err
		}
		if len(s.batch) > 0 {
			continue
		}
		if len(s.owed) == 0 {
			break
		}
		if err := s.client.await(ctx, s.owed[0].token); err != nil {
			return err
		}
	}
	if err := s.client.deliver(ctx, retained(s.topics.availability, []byte(offline))); err != nil {
		return err
	}
	s.client.leave()
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
