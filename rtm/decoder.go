package rtm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// streamMessageType is the event_type of a line that carries a packet of the RTC data stream.
const streamMessageType = "rtc.stream_message"

// Decoder turns Agora's lines into state inputs. The zero value is ready to use.
// It is pure, and not safe for concurrent use.
type Decoder struct {
	// AgentID, if set, is the only publisher that is heard. Lines that name no publisher always are.
	AgentID string
	// Transcripts lets what people say into Message.Echo.
	Transcripts bool

	agent    agent
	bargeIns bargeIns
	chunks   assembler
}

// Decode reads one line at the given time. It returns protocol.ErrUnknown, and leaves the line
// free of faults for the next decoder, if the line is not Agora's or its type is not known.
func (d *Decoder) Decode(now time.Duration, line protocol.Object) (protocol.Message, error) {
	switch {
	case line.Value("event_type").Str == streamMessageType:
		return d.streamMessage(now, line)
	case typeKey.isIn(line):
		return d.event(now, "", line)
	case isPresence(line):
		return d.presence(now, line)
	case isEnvelope(line):
		return d.envelope(now, line)
	}
	return protocol.Message{}, protocol.ErrUnknown
}

// Reset forgets the conversation, for when a link comes up or goes down.
// It remembers who and where the agent was, to know it when it comes back.
func (d *Decoder) Reset() {
	d.agent.flags, d.agent.heldUntil, d.agent.channel.ended = flags{}, 0, true
	d.bargeIns, d.chunks = nil, assembler{}
}

// Agent is the agent's user id: the configured one, or else the last publisher of state. It may be empty.
func (d *Decoder) Agent() string { return cmp.Or(d.AgentID, d.agent.id) }

// Busy reports whether the agent last said that it is listening, thinking or speaking.
func (d *Decoder) Busy() bool { return d.agent.flags.busy() }

func (d *Decoder) filtersOut(publisher string) bool {
	return d.AgentID != "" && publisher != "" && publisher != d.AgentID
}

// envelope opens the message event of any of Agora's SDKs.
func (d *Decoder) envelope(now time.Duration, line protocol.Object) (protocol.Message, error) {
	publisher := line.ID(publisherKey.in(line))
	if d.filtersOut(publisher) {
		return protocol.Message{}, nil
	}
	key := bodyKey.in(line)
	text := body(line, key)
	if err := line.Err(); err != nil {
		return protocol.Message{}, err
	}
	message, err := d.inner(now, publisher, key, text)
	if reportsState(message) {
		d.agent.channel.heard(now, channelOf(line))
	}
	return message, err
}

func reportsState(message protocol.Message) bool {
	return slices.ContainsFunc(message.Inputs, func(input state.Input) bool { return input.Kind.SetsFlag() })
}

// inner decodes the JSON text that was found at path.
func (d *Decoder) inner(now time.Duration, publisher, path, text string) (protocol.Message, error) {
	event, err := protocol.Parse(text)
	if err != nil {
		return protocol.Message{}, fmt.Errorf("%s: %w", path, err)
	}
	message, err := d.event(now, publisher, event)
	if err != nil && !errors.Is(err, protocol.ErrUnknown) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return message, err
}

// streamMessage takes one packet of the RTC data stream: a whole JSON message, or a chunk of one.
func (d *Decoder) streamMessage(now time.Duration, line protocol.Object) (protocol.Message, error) {
	publisher := line.ID("publisher")
	text := strings.TrimSpace(line.Object("payload").Require("value").String("value"))
	if err := line.Err(); err != nil || d.filtersOut(publisher) {
		return protocol.Message{}, err
	}
	if !strings.HasPrefix(text, "{") {
		whole, complete, err := d.chunks.add(now, text)
		if err != nil {
			return protocol.Message{}, fmt.Errorf("payload.value: %w", err)
		}
		if !complete {
			return protocol.Message{}, nil
		}
		text = whole
	}
	return d.inner(now, publisher, "payload.value", text)
}

// event decodes one of the agent's messages. Each case checks its fields before it changes anything.
func (d *Decoder) event(now time.Duration, publisher string, event protocol.Object) (protocol.Message, error) {
	name := event.String(typeKey.in(event))
	var message protocol.Message
	switch name {
	case "state.listening", "state.thinking", "state.speaking":
		message = d.stateEvent(now, publisher, name, event)
	case "message.state":
		message = legacyState(now, event, &d.agent, publisher)
	case "message.interrupt":
		message = interrupt(now, event, &d.bargeIns)
	case "message.error":
		message = agentError(event)
	case "user.transcription", "assistant.transcription":
		message = transcript(now, event, &d.bargeIns, d.Transcripts)
	case "message.metrics", "message.info", "message.sal_status", "message.user":
		message = notice(event)
	case "turn.finished":
		message = turnFinished(event)
	case "user.manual_sos.result", "user.manual_eos.result", "assistant.manual_eos.result":
		message = manualResult(event)
	default:
		if event.Err() == nil {
			return protocol.Message{}, protocol.ErrUnknown
		}
	}
	if err := event.Err(); err != nil {
		return protocol.Message{}, err
	}
	message.Type = strings.Clone(name)
	return message, nil
}

// stateEvent reads a flag, which Agora writes as agentd does.
func (d *Decoder) stateEvent(now time.Duration, publisher, name string, event protocol.Object) protocol.Message {
	message, err := protocol.DecodeAs(name, event)
	if err == nil {
		d.agent.heard(now, publisher)
		d.NoteFlag(now, message.Inputs[0])
	}
	return message
}

// NoteFlag takes a flag that came as a line of its own, since that outranks the agent's other reports of it.
func (d *Decoder) NoteFlag(now time.Duration, flag state.Input) {
	d.agent.heard(now, "")
	if flag.On {
		d.agent.left = false // the machine takes a rising flag as proof of the link
	}
	d.agent.flags.report(now, byStateEvent, flagName(slices.Index(flagKinds[:], flag.Kind)), flag.On)
}

// presence takes what a presence event says of the agent. One that changes nothing gives the zero Message.
func (d *Decoder) presence(now time.Duration, line protocol.Object) (protocol.Message, error) {
	event, known := readPresence(line)
	if !known {
		return protocol.Message{}, protocol.ErrUnknown
	}
	if err := line.Err(); err != nil {
		return protocol.Message{}, err
	}
	d.agent.configuredID = d.AgentID
	echo := presenceEcho{Type: presenceNames[event.kind-1]}
	var inputs []state.Input
	if d.agent.channel.isOther(event.channel) {
		var moved bool
		if inputs, moved = d.agent.move(now, event); !moved {
			return protocol.Message{}, nil
		}
	}
	if d.agent.hasLeft(now, event) {
		d.Reset()
		d.agent.left = true
		inputs = []state.Input{source.Lower(state.SetLink)}
	} else {
		changes, states := d.agent.update(now, event)
		inputs, echo.States = append(inputs, changes...), states
	}
	if len(inputs) == 0 {
		return protocol.Message{}, nil
	}
	echo.Publisher = protocol.PlainID(d.Agent())
	return protocol.Message{Type: "presence", Inputs: inputs, Echo: protocol.Echo(&echo)}, nil
}
