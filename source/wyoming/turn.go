package wyoming

import (
	"time"

	"agentd/source"
	"agentd/state"
)

const (
	// listenLimit is when listening counts as stuck. Home Assistant ends a command after 15 s.
	listenLimit = 25 * time.Second
	// answerWait is the least that an answer is waited for, where a turn with nothing to say has no closing event.
	answerWait = 15 * time.Second
)

// stage is how far Home Assistant's pipeline has come with a question.
type stage uint8

const (
	idle stage = iota
	listening
	recognizing  // a transcript or an error must follow
	handling     // an answer may follow
	overdue      // no answer has come in time, so thinking no longer shows
	synthesizing // audio must follow
)

// turn follows a question from the wake word until its reply begins.
type turn struct {
	stage stage
	since time.Duration
	// stuck is set once listening has lasted for listenLimit. It stays lit, since the microphone may be open.
	stuck bool
	// restarts is set if each run of the pipeline is followed by a detect, which closes a turn with nothing to say.
	restarts bool
	// answerTime is how long the last transcript waited for its reply, until synthesize shows that it was no announcement.
	answerTime time.Duration
	// slowestAnswer is the longest such wait of late.
	slowestAnswer time.Duration
}

// enter moves to a stage. PlaysOn says that an earlier reply may still be playing, which the new turn must not end.
func (t *turn) enter(now time.Duration, next stage, playsOn bool) []state.Input {
	t.stage, t.since, t.stuck = next, now, false
	switch next {
	case idle, overdue:
		return []state.Input{source.Lower(state.SetListening), source.Lower(state.SetThinking)}
	case listening:
		t.answerTime = 0
		return []state.Input{{Kind: state.SetListening, On: true, PlaysOn: playsOn}, source.Lower(state.SetThinking)}
	}
	return []state.Input{{Kind: state.SetThinking, On: true, PlaysOn: playsOn}, source.Lower(state.SetListening)}
}

func (t *turn) end(now time.Duration) []state.Input { return t.enter(now, idle, false) }

func (t *turn) awaitsAnswer() bool { return t.stage == handling || t.stage == overdue }

// audioStarted ends the wait for a reply.
func (t *turn) audioStarted(now time.Duration) []state.Input {
	if t.awaitsAnswer() {
		t.answerTime = now - t.since
	}
	return t.end(now)
}

// synthesize learns how slow the assistant is. With streaming speech it follows audio-start, and then begins no thinking.
func (t *turn) synthesize(now time.Duration, playsOn bool) (inputs []state.Input) {
	if t.awaitsAnswer() {
		t.answerTime = now - t.since
		inputs = t.enter(now, synthesizing, playsOn)
	}
	// Each quicker answer takes a tenth off, so that one slow answer is forgotten in time.
	t.slowestAnswer, t.answerTime = max(min(t.answerTime, state.ThinkingLimit), t.slowestAnswer*9/10), 0
	return inputs
}

// deadline leaves thinking to state.ThinkingLimit wherever another event must follow.
func (t *turn) deadline() time.Duration {
	switch {
	case t.stage == listening && !t.stuck:
		return t.since + listenLimit
	case t.stage == handling && !t.restarts:
		return t.since + max(answerWait, 2*t.slowestAnswer)
	}
	return state.Never
}

func (t *turn) expire() []state.Input {
	if t.stage == listening {
		t.stuck = true
		return nil
	}
	return t.enter(t.since, overdue, false)
}
