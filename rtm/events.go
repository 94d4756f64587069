package rtm

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"agentd/internal/encode"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// The values of an assistant transcript's turn_status.
const (
	turnInProgress = iota
	turnEnded
	turnInterrupted
)

// eventHeader starts the messages that have an event_type and a payload.
type eventHeader struct {
	ID   string `json:"event_id,omitempty"`
	Type string `json:"event_type"`
	Sent int64  `json:"event_ms,omitempty"`
}

func readEventHeader(event protocol.Object) eventHeader {
	return eventHeader{protocol.PlainID(source.Name(event, "event_id")), event.String(typeKey.in(event)), event.Int("event_ms")}
}

// objectHeader starts the flat messages that have an object.
type objectHeader struct {
	Object string          `json:"object"`
	ID     protocol.EchoID `json:"message_id,omitzero"`
	Sent   int64           `json:"send_ts,omitempty"`
	Turn   *int64          `json:"turn_id,omitempty"`
}

func readObjectHeader(event protocol.Object) objectHeader {
	return objectHeader{
		Object: event.String(typeKey.in(event)),
		ID:     protocol.EchoID(source.Name(event, "message_id")),
		Sent:   event.Int("send_ts"),
		Turn:   optionalInt(event, "turn_id"),
	}
}

// legacyState decodes message.state, which older agents send in place of the flags.
func legacyState(now time.Duration, event protocol.Object, from *agent, publisher string) protocol.Message {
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
	from.heard(now, publisher)
	inputs := from.flags.reportAll(now, byLegacyMessage, levels)
	for i := range inputs {
		inputs[i].Stamp = echo.Stamp
		if echo.ID != "" {
			// Each flag has an id of its own, so that a repeat is dropped whole.
			inputs[i].ID = string(echo.ID) + "/" + string('0'+rune(inputs[i].Kind))
		}
	}
	return protocol.Message{Inputs: inputs, Echo: protocol.Echo(&echo)}
}

func interrupt(now time.Duration, event protocol.Object, seen *bargeIns) protocol.Message {
	echo := struct {
		objectHeader
		Start int64 `json:"start_ms,omitempty"`
	}{readObjectHeader(event), event.Int("start_ms")}
	if event.Err() != nil {
		return protocol.Message{}
	}
	return protocol.Message{Inputs: seen.fromMessage(now, echo.objectHeader), Echo: protocol.Echo(&echo)}
}

type errorEcho struct {
	objectHeader
	Module  string          `json:"module,omitempty"`
	Code    json.RawMessage `json:"code,omitempty"`
	Message string          `json:"message,omitempty"`
}

func agentError(event protocol.Object) protocol.Message {
	header, fault := readObjectHeader(event), protocol.DecodeFault(event)
	message := protocol.Message{Inputs: []state.Input{{Kind: state.Error, ID: string(header.ID), Fault: fault}}}
	message.Echo, message.FullEcho = protocol.ErrorEchoes(fault, func(shown state.Fault) errorEcho {
		echo := errorEcho{objectHeader: header, Module: shown.Module, Message: shown.Message}
		switch {
		case shown.Code == "":
		case event.Value("code").Type == gjson.Number:
			echo.Code = encode.JSON(event.Int("code"))
		default:
			echo.Code = encode.JSON(shown.Code)
		}
		return echo
	})
	return message
}

func transcript(now time.Duration, event protocol.Object, seen *bargeIns, withText bool) protocol.Message {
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
		Language:     source.PlainName(event, "language"),
		Text:         event.Words("text", withText),
	}
	message := protocol.Message{Echo: protocol.Echo(&echo)}
	if event.Err() != nil || echo.Object != "assistant.transcription" {
		return message
	}
	switch status := *cmp.Or(echo.Status, new(int64(turnInProgress))); status {
	case turnInterrupted:
		message.Inputs = seen.fromTranscript(now, echo.objectHeader)
	case turnInProgress, turnEnded:
		if !seen.cutShort(now, echo.Turn) {
			message.Inputs = wordTimes(event, echo.Turn, status == turnEnded)
		}
	}
	return message
}
