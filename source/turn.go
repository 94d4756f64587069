package source

import (
	"time"

	"agentd/state"
)

// How long thinking lasts when nothing may ever come to end it.
const (
	// AnswerWait is for a step that normally follows at once, such as a response to the user's speech.
	AnswerWait = 8 * time.Second
	// ToolWait is for a tool call, and counts from the end of what is playing.
	ToolWait = state.PauseLimit
)

// repeatWindow is how long after a stack's barge-in the app's own report is taken for the same one.
const repeatWindow = time.Second

// Turn follows a conversation whose stack reports steps, and not flags. A decoder calls Begin for each event, then the
// methods for what the event means, and then Inputs. The zero value is ready for use.
type Turn struct {
	// FullDuplex keeps listening on when a reply starts.
	FullDuplex bool

	now   time.Duration
	reply reply
	// playsUntil is when all of the audio so far will have played, if the player keeps up.
	playsUntil time.Duration
	// thinksUntil is when thinking runs out, and repeatsUntil is the end of the last barge-in's repeatWindow.
	thinksUntil, repeatsUntil time.Duration
	// followed is set once a step between replies has been seen. Until then, a reply's first audio may have been missed.
	followed bool
	// listening is the flag. Answered is set if the latest reply began before the end of the user's speech was reported.
	listening, answered bool
	step                step
}

// reply is one whose start has been reported, and whose end has not.
type reply struct {
	open bool
	// counted is set if its audio comes in the events, and whole if none of that was missed.
	counted, whole bool
	audio          time.Duration
	// cut is set after a barge-in, while audio that will never be played may still arrive.
	cut bool
}

// step is what one event has changed. It is smaller than the inputs that it gives, since each source has one for each stack.
type step struct {
	link, starts, listening, thinking, interrupt, ends, closes change
	// stopped is set if a reply has just been played out, so that its tail may still be heard.
	stopped bool
	fault   *state.Fault
	// thinkingLimit goes with thinking, and end with ends.
	thinkingLimit time.Duration
	end           replyEnd
}

// change is the Kind and On of an input. Without a kind, it is no change.
type change struct {
	kind state.Kind
	on   bool
}

// replyEnd is what is known of the length of a reply that ends.
type replyEnd struct {
	remaining, audio time.Duration
	unmeasured       bool
}

// Begin starts an event.
func (t *Turn) Begin(now time.Duration) { t.now, t.step = now, step{} }

// Inputs ends the event and gives what it means, with rising flags before falling ones so that no state shows between them.
func (t *Turn) Inputs() (inputs []state.Input) {
	s := t.step
	t.step = step{} // A fault's text is long, and would stay until the next event.
	add := func(c change, in state.Input) {
		if c.kind != 0 {
			in.Kind, in.On = c.kind, c.on
			inputs = append(inputs, in)
		}
	}
	add(s.link, state.Input{})
	if s.fault != nil {
		add(change{kind: state.Error}, state.Input{Fault: *s.fault})
	}
	add(s.starts, state.Input{})
	playsOn := t.Playing() || s.stopped && s.interrupt.kind == 0
	if s.thinking.on {
		add(s.thinking, state.Input{Remaining: s.thinkingLimit, PlaysOn: playsOn})
	}
	add(s.listening, state.Input{PlaysOn: s.listening.on && playsOn})
	if !s.thinking.on {
		add(s.thinking, state.Input{})
	}
	add(s.interrupt, state.Input{})
	add(s.ends, state.Input{Remaining: s.end.remaining, Audio: s.end.audio, Unmeasured: s.end.unmeasured})
	add(s.closes, state.Input{})
	return inputs
}

// Playing reports whether a reply is sounding, as far as the events can tell.
func (t *Turn) Playing() bool { return t.reply.open || t.now < t.playsUntil }

// Connect says that the link is up.
func (t *Turn) Connect() { t.step.link = change{state.SetLink, true} }

// Restart says that a new session is ready. Audio that the last one delivered still plays.
func (t *Turn) Restart() {
	t.Connect()
	t.Listen(false)
	t.Rest()
	t.EndAudio()
	if t.reply.open {
		t.StopSpeaking()
	}
}

// Close ends the conversation.
func (t *Turn) Close() { t.close(state.Clear) }

// Disconnect ends the conversation, and says that the link is lost.
func (t *Turn) Disconnect() { t.close(state.SetLink) }

func (t *Turn) close(kind state.Kind) {
	*t = Turn{now: t.now, step: step{fault: t.step.fault, closes: change{kind: kind}}}
}

// Fail reports a fault.
func (t *Turn) Fail(fault state.Fault) { t.step.fault = &fault }

// Listen raises or lowers listening. Raising it ends thinking, which would hide it.
func (t *Turn) Listen(on bool) {
	t.step.listening = change{state.SetListening, on}
	if t.listening = on; on {
		t.answered = false
		t.Rest()
	}
}

// AwaitAnswer says that the user has finished, and may be answered.
func (t *Turn) AwaitAnswer() {
	if t.Listen(false); !t.answered || !t.Playing() {
		t.Think(AnswerWait)
	}
}

// AwaitTool says that a tool runs, after which the agent may speak again.
func (t *Turn) AwaitTool() { t.Think(max(0, t.playsUntil-t.now) + ToolWait) }

// Think raises thinking, for at most the given time.
func (t *Turn) Think(limit time.Duration) {
	t.step.thinking, t.step.thinkingLimit = change{state.SetThinking, true}, limit
	t.reply.cut, t.followed, t.thinksUntil = false, true, t.now+limit
}

// Rest lowers thinking.
func (t *Turn) Rest() {
	t.step.thinking, t.followed, t.thinksUntil = change{state.SetThinking, false}, true, 0
}

// Speak starts a reply whose audio goes another way. StopSpeaking ends it.
func (t *Turn) Speak() {
	if !t.reply.open {
		t.reply, t.repeatsUntil = reply{open: true, whole: t.followed}, 0
		t.step.starts, t.answered = change{state.SetSpeaking, true}, t.listening
		if !t.FullDuplex {
			t.Listen(false)
		}
	}
	t.reply.counted = false
	t.Rest()
}

// StopSpeaking says that the reply has been played out.
func (t *Turn) StopSpeaking() {
	t.step.stopped = t.step.stopped || t.reply.open
	t.reply, t.playsUntil = reply{}, 0
	t.step.ends, t.step.end = change{state.SetSpeaking, false}, replyEnd{}
}

// StopUnmeasured is StopSpeaking for a reply that was reported long before its sound began.
func (t *Turn) StopUnmeasured() {
	t.StopSpeaking()
	t.step.end.unmeasured = true
}

// AddAudio takes the next piece of a reply, which is queued behind all before it. The first piece starts the reply.
func (t *Turn) AddAudio(length time.Duration) {
	if length <= 0 || t.reply.cut {
		return
	}
	if !t.reply.open {
		t.Speak()
		t.reply.counted = true
	}
	if t.reply.counted {
		t.reply.audio = min(t.reply.audio+length, state.AudibleLimit)
		t.playsUntil = min(max(t.playsUntil, t.now)+length, t.now+state.AudibleLimit)
	}
}

// NextResponse says that the audio which follows is not that of a reply that was cut.
func (t *Turn) NextResponse() { t.reply.cut = false }

// EndAudio says that the reply's last piece has come, which gives its exact length.
func (t *Turn) EndAudio() {
	t.reply.cut, t.followed = false, true
	if !t.reply.counted {
		return
	}
	t.step.ends, t.step.end = change{state.SetSpeaking, false}, replyEnd{remaining: max(0, t.playsUntil-t.now), unmeasured: !t.reply.whole}
	if t.reply.whole {
		t.step.end.audio = t.reply.audio
	}
	t.reply = reply{}
}

// BargeIn cuts the reply, if one is playing.
func (t *Turn) BargeIn() {
	if t.Playing() {
		t.Interrupt()
	}
}

// Interrupt reports a barge-in, even of a reply that has been reported over.
func (t *Turn) Interrupt() {
	cut := t.reply.counted || t.reply.cut
	t.StopSpeaking()
	t.reply.cut, t.step.interrupt = cut, change{kind: state.Interrupt}
	t.repeatsUntil = t.now + repeatWindow
}
