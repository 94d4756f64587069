package engine

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/state"
)

// Settings are the parts of the config that change what the engine decides.
type Settings struct {
	Monitor   playback.Monitor
	MaxTail   time.Duration
	BlindTail time.Duration
	// Transcripts and AgentID are for the decoders. Timers keep their names only with Transcripts.
	Transcripts bool
	AgentID     string
	Controls    Controls
}

// Origin is who sent a message: a socket client, or else a part of the daemon or a recording's source.
type Origin struct {
	Name   state.Source
	Client uint32
	// Monitor marks the daemon's own monitors, and a client that has asked to be one.
	Monitor bool
}

// Message is one thing that happened. At most one field is set, and with none only time has passed.
type Message struct {
	// Line is a socket line, in any vendor's terms.
	Line *protocol.Object
	// Decoded comes from a part that reads a protocol of its own.
	Decoded     protocol.Message
	Observation *playback.Observation
	// HangUp means that the origin's connection has closed.
	HangUp bool
}

// Result is what came of a message. Its slices are valid until the next call.
type Result struct {
	Events []state.Event
	// Commands go to every source that can take them.
	Commands []state.Action
	// Republish is the decoded message, unless it was a repeat or out of date.
	Republish protocol.Message
	// Inputs and Observations are what was taken from the message. Given again, they have the same effect, so they make a recording.
	Inputs       []state.Input
	Observations []playback.Observation
	// Level is the reply's loudness since the last result, if HasLevel.
	Level    float32
	HasLevel bool
}

// Snapshot is what holds now.
type Snapshot struct {
	State            state.State
	Muted, Listening bool
	// ExpectsSound is set while a reply is playing or could start at any moment, so that the speaker is worth hearing.
	ExpectsSound bool
	// Replying is set while a reply is playing, or its sound has stopped and may resume. Restarting its source or monitor would lose it.
	Replying bool
	// Relayed is set while another process reports a sound server.
	Relayed bool
	// InUse is the evidence for the current or last reply.
	InUse playback.Monitor
	// Deadline is when time must next be let pass, or state.Never.
	Deadline time.Duration
	// IndicatorsVersion rises with each change of Engine.Indicators.
	IndicatorsVersion uint64
}

// Engine holds all that decides the state.
type Engine struct {
	settings Settings
	machine  *state.Machine
	detector *playback.Detector
	merger   monitor.Merger
	clients  clients
	controls controls
	decoders map[state.Source]*decoders

	now    time.Duration
	result Result
	// lastEnd is the latest SpeakingEnded.
	lastEnd state.Event
	// mayResume is set from the moment a reply's sound stops until no more sound is expected.
	mayResume bool
}

// New returns an idle engine.
func New(settings Settings) *Engine {
	detector := playback.NewDetector(settings.Monitor)
	e := &Engine{machine: state.New(detector, settings.MaxTail), detector: detector, decoders: map[state.Source]*decoders{}}
	e.Configure(settings)
	return e
}

// Configure changes the settings, and keeps the state. A turn that is under way ends under the old ones.
func (e *Engine) Configure(settings Settings) {
	if e.settings.Transcripts && !settings.Transcripts {
		e.machine.ForgetTimerNames()
	}
	e.settings = settings
	if !e.machine.ExpectsSound() {
		e.machine.SetMaxTail(settings.MaxTail)
		e.detector.SetMonitor(settings.Monitor)
		e.detector.SetBlindTail(settings.BlindTail)
	}
}

// Handle is the one entry point. Its error is protocol.ErrUnknown for a line that no decoder knows, or why a message was refused.
func (e *Engine) Handle(now time.Duration, from Origin, message Message) (result Result, err error) {
	last := e.result
	e.now, e.result = now, Result{Events: last.Events[:0], Inputs: last.Inputs[:0], Observations: last.Observations[:0]}
	switch {
	case message.Line != nil:
		err = e.takeLine(from, *message.Line)
	case message.Observation != nil:
		err = e.takeObservation(from, *message.Observation)
	case message.HangUp:
		e.hangUp(from)
	case message.Decoded.Type != "" || len(message.Decoded.Inputs) > 0:
		err = e.take(from, message.Decoded)
	default:
		e.advance()
	}
	for _, event := range e.result.Events {
		if event.Type == state.SpeakingEnded {
			e.lastEnd = event
			e.mayResume = e.mayResume || event.EndedBy == state.BySilence || event.EndedBy == state.ByStream
		}
	}
	e.mayResume = e.mayResume && e.machine.ExpectsSound()
	e.result.Level, e.result.HasLevel = e.detector.Level(now)
	e.Configure(e.settings)
	return e.result, err
}

func (e *Engine) takeLine(from Origin, line protocol.Object) error {
	observation, err := playback.DecodeLine(line)
	if err == nil {
		return e.takeObservation(from, observation)
	}
	if !errors.Is(err, protocol.ErrUnknown) {
		return err
	}
	source := e.clients.sourceOf(from)
	if e.decoders[source] == nil {
		e.decoders[source] = new(decoders)
	}
	message, err := e.decoders[source].decode(e.now, e.settings, line)
	if err == nil {
		return cmp.Or(e.take(from, message), message.Skipped, e.boundChunks(source))
	}
	return err
}

func (e *Engine) take(from Origin, message protocol.Message) (refusal error) {
	// Only link.connected makes a client the owner of a link. A vendor's forwarded report of the link does not.
	reportsLink := message.Type == protocol.LinkConnected
	if reportsLink && message.Inputs[0].On {
		e.promote(from)
	}
	source := e.clients.sourceOf(from)
	if reportsLink && message.Inputs[0].On != e.machine.Linked(source) && e.decoders[source] != nil {
		e.decoders[source].reset(e.settings)
	}
	fresh := len(message.Inputs) == 0
	for _, input := range message.Inputs {
		if input.Source, input.Sound = source, shortSoundID(input.Sound); !e.settings.Transcripts {
			input.Timer.Name = ""
		}
		if err := e.checkAction(input.Action); err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		if refusal = cmp.Or(refusal, e.machine.Check(input)); e.apply(input) {
			e.clients.note(from, input)
			e.clients.noteIndicator(from, input, e.exists)
			fresh = true
		}
	}
	if fresh {
		e.result.Republish = message
	}
	// A client's first link.connected=false applies to the shared source, so that a script can end what scripts began.
	// Only then does the client become a source of its own.
	if reportsLink {
		e.promote(from)
	}
	return refusal
}

// exists reports whether the timer or notice that a move names is still there.
func (e *Engine) exists(move state.Input) bool {
	switch move.Kind {
	case state.AdoptTimer:
		return slices.ContainsFunc(e.Timers(e.now), func(t state.SourceTimer) bool { return t.Source == state.Shared && t.ID == move.Timer.ID })
	case state.AdoptNotice:
		return slices.ContainsFunc(e.Notices(e.now), func(n state.Notice) bool { return n.ID == move.Notice.ID })
	}
	return true
}

func (e *Engine) promote(from Origin) {
	for _, move := range e.clients.promote(from) {
		e.apply(move)
	}
}

func (e *Engine) apply(input state.Input) (fresh bool) {
	events, fresh := e.machine.Apply(e.now, input)
	if !fresh {
		return false
	}
	e.result.Events, e.result.Inputs = append(e.result.Events, events...), append(e.result.Inputs, input)
	e.act(input)
	return true
}

// scripts is the reporter that clients share unless they ask to be a monitor, so that each line may come by `agentd send`.
const scripts monitor.Origin = math.MaxUint32

func (e *Engine) takeObservation(from Origin, o playback.Observation) (err error) {
	observe := func(merged playback.Observation) {
		e.observe(merged)
		err = e.detector.BoundLevels(merged)
	}
	switch {
	case from.Monitor, from.Client != 0 && o.Monitor == playback.Tap:
		e.merger.Merge(monitor.Origin(from.Client), o, observe)
	case from.Client != 0:
		e.merger.Merge(scripts, o, observe)
	default:
		observe(o) // a recording's reporters are merged already
	}
	return err
}

func (e *Engine) observe(o playback.Observation) {
	e.result.Observations = append(e.result.Observations, o)
	e.detector.Observe(e.now, o)
	e.advance()
}

func (e *Engine) advance() {
	e.result.Events = append(e.result.Events, e.machine.Advance(e.now)...)
	e.advanceControls()
}

func (e *Engine) hangUp(from Origin) {
	e.merger.Leave(monitor.Origin(from.Client), e.observe)
	if from.Monitor && from.Client == 0 {
		e.detector.ForgetMisses() // the daemon's own monitors leave only when their settings change
	}
	if source, owned := e.clients.leave(from); owned {
		delete(e.decoders, source)
		e.apply(state.Input{Source: source, Kind: state.Gone})
	}
}

// Stop ends whatever is under way and goes offline, so that every start has its end. The engine must not be used afterwards.
func (e *Engine) Stop(now time.Duration) Result { return Result{Events: e.machine.Stop(now)} }

// Snapshot tells what holds now.
func (e *Engine) Snapshot() Snapshot {
	m := e.machine
	return Snapshot{
		State: m.State(), Muted: m.Muted(), Listening: m.Listening(),
		ExpectsSound: m.ExpectsSound(), Replying: e.mayResume || m.State() == state.Speaking,
		Relayed: e.merger.Relayed(), InUse: e.detector.InUse(),
		Deadline: min(m.Deadline(), e.controlsDeadline()), IndicatorsVersion: m.IndicatorsVersion(),
	}
}

// Indicators is what the device shows now besides its state.
func (e *Engine) Indicators(now time.Duration) state.Indicators { return e.machine.Indicators(now) }

// Timers lists every timer, the oldest first.
func (e *Engine) Timers(now time.Duration) []state.SourceTimer { return e.machine.Timers(now) }

// Notices lists every notice, the one that is shown first, with the time that each has left.
func (e *Engine) Notices(now time.Duration) []state.Notice { return e.machine.Notices(now) }

// Linked reports whether a source has a link to its agent.
func (e *Engine) Linked(source state.Source) bool { return e.machine.Linked(source) }

// Playback is the detector's status, with the last end as its event gave it.
func (e *Engine) Playback() protocol.PlaybackStatus {
	status := e.detector.Status()
	status.EndedBy, status.Reason = e.lastEnd.EndedBy, e.lastEnd.Reason
	return status
}

// Present gives the observations and inputs that bring a new engine to where this one is, a few at a time.
func (e *Engine) Present(now time.Duration, give func(Result)) {
	give(Result{Observations: e.detector.Present(now)})
	one := make([]state.Input, 1)
	e.machine.Present(now, func(input state.Input) {
		one[0] = input
		give(Result{Inputs: one})
	})
	give(Result{Inputs: e.presentControls()})
}

// Deafness is why replies are not being heard, or nil if they are.
func (e *Engine) Deafness() error {
	switch unheard, deaf := e.detector.Unheard(), e.detector.Deaf(); {
	case unheard == playback.CardHeld:
		return problem.CardHeld
	case len(deaf) > 0:
		return problem.HearsNothing.With(string(deaf[0]))
	case unheard == playback.NoMonitor:
		return problem.ReplyUnheard
	}
	return nil
}
