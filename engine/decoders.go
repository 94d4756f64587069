package engine

import (
	"errors"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/rtm"
	"agentd/source"
	"agentd/source/alibaba"
	"agentd/source/gemini"
	"agentd/source/livekit"
	"agentd/source/openai"
	"agentd/source/pipecat"
	"agentd/source/xiaozhi"
	"agentd/state"
)

// decoder reads the lines that apps forward from one vendor.
type decoder interface {
	// Decode returns protocol.ErrUnknown for a line that is not its vendor's.
	Decode(now time.Duration, line protocol.Object) (protocol.Message, error)
	// Reset forgets the conversation, because the app's link came or went.
	Reset()
}

// flagFollower is a decoder whose vendor also sends agentd's own flag lines, and that weighs its other reports against them.
type flagFollower interface {
	NoteFlag(now time.Duration, flag state.Input)
}

// stacks has a row for each voice stack whose events come as the payload of a line with its name.
var stacks = map[string]func() source.Stack{
	openai.Name:  func() source.Stack { return new(openai.Decoder) },
	gemini.Name:  func() source.Stack { return new(gemini.Decoder) },
	pipecat.Name: func() source.Stack { return new(pipecat.Decoder) },
	livekit.Name: func() source.Stack { return new(livekit.Decoder) },
	xiaozhi.Name: func() source.Stack { return new(xiaozhi.Decoder) },
}

// decoders are one source's, with a field for each vendor whose lines have shapes of their own.
type decoders struct {
	agora   rtm.Decoder
	alibaba alibaba.Decoder
	// stacks has those that the source has used.
	stacks map[string]source.Stack
	// chunksDropped is set until the source has been told that its chunks gave way.
	chunksDropped bool
}

// with lists the decoders, under the current settings.
func (all *decoders) with(settings Settings) []decoder {
	all.agora.AgentID, all.agora.Transcripts = settings.AgentID, settings.Transcripts
	all.alibaba.Transcripts = settings.Transcripts
	return []decoder{&all.agora, &all.alibaba}
}

// decode reads a stack's line or one of agentd's own, or else offers the line to each decoder in turn.
func (all *decoders) decode(now time.Duration, settings Settings, line protocol.Object) (protocol.Message, error) {
	if stack := all.stack(line.Value("event_type").Str); stack != nil {
		return stack.Decode(now, line.Require("payload").Object("payload"), settings.Transcripts)
	}
	message, err := protocol.Decode(line)
	isFlag := err == nil && message.Inputs[0].Kind.SetsFlag()
	if err == nil {
		all.noteEnd(now, settings, &message)
	}
	for _, d := range all.with(settings) {
		if errors.Is(err, protocol.ErrUnknown) {
			message, err = d.Decode(now, line)
		} else if follower, ok := d.(flagFollower); ok && isFlag {
			follower.NoteFlag(now, message.Inputs[0])
		}
	}
	return message, err
}

// stack is the source's decoder of that name, or nil if no stack has the name.
func (all *decoders) stack(name string) source.Stack {
	if create := stacks[name]; create != nil && all.stacks[name] == nil {
		if all.stacks == nil {
			all.stacks = map[string]source.Stack{}
		}
		all.stacks[strings.Clone(name)] = create()
	}
	return all.stacks[name]
}

// noteEnd passes on what the app has ended in agentd's own terms, since a decoder would wait for the rest of it.
func (all *decoders) noteEnd(now time.Duration, settings Settings, message *protocol.Message) {
	switch message.Inputs[0].Kind {
	case state.Interrupt:
		for _, stack := range all.stacks {
			message.Inputs = stack.Interrupted(now, message.Inputs)
		}
	case state.Clear, state.ReleaseLink, state.Gone:
		all.reset(settings)
	}
}

func (all *decoders) reset(settings Settings) {
	for _, stack := range all.stacks {
		stack.Reset()
	}
	for _, d := range all.with(settings) {
		d.Reset()
	}
}
