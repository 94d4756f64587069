package engine

import (
	"errors"
	"time"

	"agentd/protocol"
	"agentd/rtm"
	"agentd/source/alibaba"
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

// decoders are one source's, with a field for each vendor.
type decoders struct {
	agora   rtm.Decoder
	alibaba alibaba.Decoder
}

// with lists the decoders, under the current settings.
func (all *decoders) with(settings Settings) []decoder {
	all.agora.AgentID, all.agora.Transcripts = settings.AgentID, settings.Transcripts
	all.alibaba.Transcripts = settings.Transcripts
	return []decoder{&all.agora, &all.alibaba}
}

// decode reads one of agentd's own lines, or else offers the line to each decoder in turn.
func (all *decoders) decode(now time.Duration, settings Settings, line protocol.Object) (protocol.Message, error) {
	message, err := protocol.Decode(line)
	isFlag := err == nil && message.Inputs[0].Kind.SetsFlag()
	for _, d := range all.with(settings) {
		if errors.Is(err, protocol.ErrUnknown) {
			message, err = d.Decode(now, line)
		} else if follower, ok := d.(flagFollower); ok && isFlag {
			follower.NoteFlag(now, message.Inputs[0])
		}
	}
	return message, err
}

func (all *decoders) reset(settings Settings) {
	for _, d := range all.with(settings) {
		d.Reset()
	}
}
