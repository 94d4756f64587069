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

// step is what one event has changed. An input without a Kind is no change.
type step struct {
	link, fault, starts, listening, thinking, interrupt, ends, closes state.Input
	// stopped is set if a reply has just been played out, so that its tail may still be heard.
	stopped bool
}

// Begin starts an event.
func (t *Turn) Begin(now time.Duration) { t.now, t.step = now, step{} }

// Inputs gives what the event means, with rising flags before falling ones so that no state shows between them.
func (t *Turn) Inputs() (inputs []state.Input) {
	s := &t.step
	first, second := &s.listening, &s.thinking
	if s.thinking.On {
		first, second = second, first
	}
	for _, flag := range []*state.Input{first, second} {
		flag.PlaysOn = flag.On && (t.Playing() || s.stopped && s.interrupt.Kind == 0)
	}
	for _, in := range []*state.Input{&s.link, &s.fault, &s.starts, first, second, &s.interrupt, &s.ends, &s.closes} {
		if in.Kind != 0 {
			inputs = append(inputs, *in)
		}
	}
	return inputs
}

// Playing reports whether a reply is sounding, as far as the events can tell.
func (t *Turn) Playing() bool { return t.reply.open || t.now < t.playsUntil }

// Connect says that the link is up.
func (t *Turn) Connect() { t.step.link = Raise(state.SetLink) }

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
	*t = Turn{now: t.now, step: step{fault: t.step.fault, closes: Lower(kind)}}
}

// Fail reports a fault.
func (t *Turn) Fail(fault state.Fault) { t.step.fault = state.Input{Kind: state.Error, Fault: fault} }

// Listen raises or lowers listening. Raising it ends thinking, which would hide it.
func (t *Turn) Listen(on bool) {
	t.step.listening = state.Input{Kind: state.SetListening, On: on}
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
	t.step.thinking = state.Input{Kind: state.SetThinking, On: true, Remaining: limit}
	t.reply.cut, t.followed, t.thinksUntil = false, true, t.now+limit
}

// Rest lowers thinking.
func (t *Turn) Rest() {
	t.step.thinking, t.followed, t.thinksUntil = Lower(state.SetThinking), true, 0
}

// Speak starts a reply whose audio goes another way. StopSpeaking ends it.
func (t *Turn) Speak() {
	if !t.reply.open {
		t.reply, t.repeatsUntil = reply{open: true, whole: t.followed}, 0
		t.step.starts, t.answered = Raise(state.SetSpeaking), t.listening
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
	t.reply, t.playsUntil, t.step.ends = reply{}, 0, Lower(state.SetSpeaking)
}

// StopUnmeasured is StopSpeaking for a reply that was reported long before its sound began.
func (t *Turn) StopUnmeasured() {
	t.StopSpeaking()
	t.step.ends.Unmeasured = true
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
	t.step.ends = state.Input{Kind: state.SetSpeaking, Remaining: max(0, t.playsUntil-t.now), Unmeasured: !t.reply.whole}
	if t.reply.whole {
		t.step.ends.Audio = t.reply.audio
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
	t.reply.cut, t.step.interrupt = cut, state.Input{Kind: state.Interrupt}
	t.repeatsUntil = t.now + repeatWindow
}
