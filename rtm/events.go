package rtm

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentd/internal/encode"
	"agentd/protocol"
	"agentd/state"
)

// turnInterrupted is the turn_status of an assistant transcript that a barge-in cut short.
const turnInterrupted = 2

// event decodes one of the agent's messages. Each decoder below checks its fields before it changes anything.
func (d *Decoder) event(now time.Duration, publisher string, event protocol.Object) (protocol.Message, error) {
	name := event.String(typeKey.in(event))
	var message protocol.Message
	switch name {
	case "state.listening", "state.thinking", "state.speaking":
		message = d.stateEvent(now, publisher, name, event)
	case "message.state":
		message = d.legacyState(now, publisher, event)
	case "message.interrupt":
		message = d.interrupt(now, event)
	case "message.error":
		message = agentError(event)
	case "user.transcription", "assistant.transcription":
		message = d.transcript(now, event)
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

// eventHeader starts the messages that have an event_type and a payload.
type eventHeader struct {
	ID   string `json:"event_id,omitempty"`
	Type string `json:"event_type"`
	Sent int64  `json:"event_ms,omitempty"`
}

func readEventHeader(event protocol.Object) eventHeader {
	return eventHeader{protocol.Clip(event.String("event_id"), maxName), event.String(typeKey.in(event)), event.Int("event_ms")}
}

// objectHeader starts the flat messages that have an object.
type objectHeader struct {
	Object string `json:"object"`
	ID     string `json:"message_id,omitempty"`
	Sent   int64  `json:"send_ts,omitempty"`
	Turn   *int64 `json:"turn_id,omitempty"`
}

func readObjectHeader(event protocol.Object) objectHeader {
	return objectHeader{
		Object: event.String(typeKey.in(event)),
		ID:     protocol.Clip(event.String("message_id"), maxName),
		Sent:   event.Int("send_ts"),
		Turn:   optionalInt(event, "turn_id"),
	}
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
	d.flags.report(now, byStateEvent, flagName(slices.Index(flagKinds[:], flag.Kind)), flag.On)
}

func (d *Decoder) legacyState(now time.Duration, publisher string, event protocol.Object) protocol.Message {
	echo := struct {
		objectHeader
		State string `json:"state"`
		Stamp int64  `json:"ts_ms,omitempty"`
	}{readObjectHeader(event), event.Require("state").String("state"), event.Int("ts_ms")}
	levels, known := aggregate(echo.State)
	if !known {
		event.Fail("state", "want idle, silent, listening, thinking or speaking")
	}
	if event.Err() != nil {
		return protocol.Message{}
	}
	d.agent.heard(now, publisher)
	inputs := d.flags.reportAll(now, byLegacyMessage, levels)
	for i := range inputs {
		inputs[i].Stamp = echo.Stamp
		if echo.ID != "" {
			// Each flag has an id of its own, so that a repeat is dropped whole.
			inputs[i].ID = echo.ID + "/" + string('0'+rune(inputs[i].Kind))
		}
	}
	return protocol.Message{Inputs: inputs, Echo: protocol.Echo(&echo)}
}

func (d *Decoder) interrupt(now time.Duration, event protocol.Object) protocol.Message {
	echo := struct {
		objectHeader
		Start int64 `json:"start_ms,omitempty"`
	}{readObjectHeader(event), event.Int("start_ms")}
	if event.Err() != nil {
		return protocol.Message{}
	}
	return protocol.Message{Inputs: d.bargeIns.fromMessage(now, echo.objectHeader), Echo: protocol.Echo(&echo)}
}

func agentError(event protocol.Object) protocol.Message {
	fault := protocol.DecodeFault(event)
	echo := struct {
		objectHeader
		Module  string          `json:"module,omitempty"`
		Code    json.RawMessage `json:"code,omitempty"`
		Message string          `json:"message,omitempty"`
	}{objectHeader: readObjectHeader(event), Module: fault.Module, Message: fault.Message}
	if event.Value("code").Type == gjson.Number {
		echo.Code = encode.JSON(event.Int("code"))
	} else if fault.Code != "" {
		echo.Code = encode.JSON(fault.Code)
	}
	return protocol.Message{Inputs: []state.Input{{Kind: state.Error, ID: echo.ID, Fault: fault}}, Echo: protocol.Echo(&echo)}
}

func (d *Decoder) transcript(now time.Duration, event protocol.Object) protocol.Message {
	echo := struct {
		objectHeader
		Final    *bool  `json:"final,omitempty"`
		Status   *int64 `json:"turn_status,omitempty"`
		Language string `json:"language,omitempty"`
		Text     string `json:"text,omitempty"`
	}{
		objectHeader: readObjectHeader(event),
		Final:        optionalBool(event, "final"),
		Status:       optionalInt(event, "turn_status"),
		Language:     protocol.Clip(event.String("language"), maxName),
		Text:         event.Words("text", d.Transcripts),
	}
	message := protocol.Message{Echo: protocol.Echo(&echo)}
	if event.Err() == nil && echo.Object == "assistant.transcription" && echo.Status != nil && *echo.Status == turnInterrupted {
		message.Inputs = d.bargeIns.fromTranscript(now, echo.objectHeader)
	}
	return message
}
