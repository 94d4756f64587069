// Package engine joins the decoders, the end-of-speech detector and the state machine. It is pure:
// the daemon, replay and the benchmarks run the same engine, and differ only in where time comes from.
package engine

import (
	"errors"
	"time"

	"agentd/playback"
	"agentd/protocol"
	"agentd/rtm"
	"agentd/source/alibaba"
	"agentd/state"
)

// Settings are the parts of the config that change what the engine decides.
type Settings struct {
	Monitor     playback.Monitor
	MaxTail     time.Duration
	BlindTail   time.Duration
	Transcripts bool
	AgentID     string
}

// Engine is the Machine, with everything that feeds it.
type Engine struct {
	*state.Machine
	Detector *playback.Detector
	agora    rtm.Decoder
	alibaba  alibaba.Decoder
}

// Line is a decoded socket line: a source's message, or else a monitor's observation.
type Line struct {
	protocol.Message
	Observation *playback.Observation
}

// New returns an idle engine.
func New(settings Settings) *Engine {
	detector := playback.NewDetector(settings.Monitor)
	e := &Engine{Machine: state.New(detector, settings.MaxTail), Detector: detector}
	e.Configure(settings)
	return e
}

// Configure changes the settings, and keeps the state.
func (e *Engine) Configure(settings Settings) {
	e.Detector.SetMonitor(settings.Monitor)
	e.Detector.SetBlindTail(settings.BlindTail)
	e.SetMaxTail(settings.MaxTail)
	e.agora.AgentID = settings.AgentID
	e.agora.Transcripts = settings.Transcripts
	e.alibaba.Transcripts = settings.Transcripts
}

// Decode offers a line to each decoder in turn. It returns protocol.ErrUnknown if none knows it.
func (e *Engine) Decode(now time.Duration, line protocol.Object) (Line, error) {
	message, err := e.agora.Decode(now, line)
	if errors.Is(err, protocol.ErrUnknown) {
		message, err = e.alibaba.Decode(line)
	}
	if errors.Is(err, protocol.ErrUnknown) {
		message, err = protocol.DecodeDevice(line)
	}
	if errors.Is(err, protocol.ErrUnknown) {
		observation, err := playback.DecodeLine(line)
		return Line{Observation: &observation}, err
	}
	return Line{Message: message}, err
}

// ResetDecoders forgets what the decoders know of the conversation, because the app's link came or went.
func (e *Engine) ResetDecoders() {
	e.agora.Reset()
	e.alibaba.Reset()
}

// Observe takes what a monitor heard. The events are valid until the next call.
func (e *Engine) Observe(now time.Duration, observation playback.Observation) []state.Event {
	e.Detector.Observe(now, observation)
	return e.Advance(now)
}
