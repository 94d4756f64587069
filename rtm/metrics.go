package rtm

import (
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// This file holds the messages that are republished but change no state.

// maxSegments is how many parts of a turn's latency are republished. Agora names five.
const maxSegments = 16

// notice leaves out the message and content fields, which may hold anything.
func notice(event protocol.Object) protocol.Message {
	return protocol.Message{Echo: protocol.Echo(struct {
		objectHeader
		Module  string `json:"module,omitempty"`
		Metric  string `json:"metric_name,omitempty"`
		Latency *int64 `json:"latency_ms,omitempty"`
		Status  string `json:"status,omitempty"`
	}{
		readObjectHeader(event),
		source.PlainName(event, "module"),
		source.PlainName(event, "metric_name"),
		optionalInt(event, "latency_ms"),
		source.PlainName(event, "status"),
	})}
}

type segment struct {
	Name    string `json:"name"`
	Latency int64  `json:"latency"`
}

func turnFinished(event protocol.Object) protocol.Message {
	var echo struct {
		eventHeader
		Payload struct {
			Turn    *int64 `json:"turn_id,omitempty"`
			AgentID string `json:"agent_id,omitempty"`
			Start   struct {
				At int64 `json:"start_at"`
			} `json:"start,omitzero"`
			Metrics struct {
				EndToEnd *int64    `json:"e2e_latency_ms,omitempty"`
				Segments []segment `json:"segmented_latency_ms,omitempty"`
			} `json:"metrics"`
		} `json:"payload"`
	}
	echo.eventHeader = readEventHeader(event)
	payload := event // Agora's toolkits also take these fields from the top level
	if event.Has("payload") {
		payload = event.Object("payload")
	}
	turn, metrics := &echo.Payload, payload.Object("metrics")
	turn.Turn = optionalInt(payload, "turn_id")
	turn.AgentID = protocol.PlainID(source.Name(payload, "agent_id"))
	turn.Start.At = payload.Object("start").Int("start_at")
	turn.Metrics.EndToEnd = optionalInt(metrics, "e2e_latency_ms")
	for i, part := range metrics.Objects("segmented_latency_ms") {
		if i == maxSegments {
			break
		}
		turn.Metrics.Segments = append(turn.Metrics.Segments, segment{source.PlainName(part, "name"), part.Int("latency")})
	}
	return protocol.Message{Echo: protocol.Echo(&echo)}
}

type manualEcho struct {
	eventHeader
	Payload struct {
		Success   *bool  `json:"success,omitempty"`
		RequestID string `json:"request_id,omitempty"`
		Turn      *int64 `json:"turn_id,omitempty"`
		Reason    string `json:"reason,omitempty"`
		Error     string `json:"error_message,omitempty"`
	} `json:"payload"`
}

func manualResult(event protocol.Object) (message protocol.Message) {
	payload, echo := event.Object("payload"), manualEcho{eventHeader: readEventHeader(event)}
	echo.Payload.Success, echo.Payload.Turn = optionalBool(payload, "success"), optionalInt(payload, "turn_id")
	echo.Payload.RequestID = protocol.PlainID(source.Name(payload, "request_id"))
	fault := state.Fault{Code: source.Name(payload, "reason"), Message: payload.Text("error_message")}
	message.Echo, message.FullEcho = protocol.ErrorEchoes(fault, func(shown state.Fault) manualEcho {
		echo.Payload.Reason, echo.Payload.Error = shown.Code, shown.Message
		return echo
	})
	return message
}
