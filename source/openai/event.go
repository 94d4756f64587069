package openai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Bytes in a second of audio.
const (
	pcmRate  = 24000 * 2
	g711Rate = 8000
)

// kind is what an event means, whatever its name.
type kind int

const (
	unknown kind = iota
	sessionCreated
	sessionUpdated
	speechStarted
	speechEnded
	inputCleared
	responseCreated
	audioDelta
	audioDone
	responseDone
	bufferStarted
	bufferStopped
	audioCut
	itemAdded
	transcript
	failure
)

// kinds has the current names, each beside its beta name if that differs.
var kinds = map[string]kind{
	"session.created":                   sessionCreated,
	"session.updated":                   sessionUpdated,
	"input_audio_buffer.speech_started": speechStarted,
	"input_audio_buffer.speech_stopped": speechEnded,
	"input_audio_buffer.committed":      speechEnded,
	"input_audio_buffer.cleared":        inputCleared,
	"response.created":                  responseCreated,
	"response.output_audio.delta":       audioDelta, "response.audio.delta": audioDelta,
	"response.output_audio.done": audioDone, "response.audio.done": audioDone,
	"response.done":               responseDone,
	"output_audio_buffer.started": bufferStarted,
	"output_audio_buffer.stopped": bufferStopped,
	"output_audio_buffer.cleared": audioCut,
	"conversation.item.truncated": audioCut,
	"conversation.item.added":     itemAdded, "conversation.item.created": itemAdded,
	"response.output_audio_transcript.done": transcript, "response.audio_transcript.done": transcript,
	"conversation.item.input_audio_transcription.completed": transcript,
	"error": failure,
}

// event is the fields that are read of any kind.
type event struct {
	source.Echo
	kind       kind
	responseID source.Digest
	// rate is zero if the event names no format.
	rate, bytes int64
	// keepsTalking is set if the session lets a response go on when the user speaks.
	keepsTalking bool
	outOfBand    bool
	hasAudio     bool
	// tools is the number of calls that a response made, or that an item answers.
	tools  int
	failed bool
	fault  state.Fault
}

func readEvent(o protocol.Object, transcripts bool) event {
	name := o.Require("type").String("type")
	e := event{Echo: source.Echo{Type: strings.Clone(name)}, kind: kinds[name]}
	switch e.kind {
	case sessionCreated, sessionUpdated:
		session := o.Object("session")
		e.rate, e.keepsTalking = readRate(session), keepsTalking(session) || keepsTalking(session.Object("audio").Object("input"))
	case responseCreated:
		response := o.Object("response")
		conversation := response.Value("conversation_id")
		e.responseID, e.rate = responseID(response.Require("id"), "id"), readRate(response)
		e.outOfBand = conversation.Exists() && conversation.Type == gjson.Null
	case audioDelta:
		e.responseID, e.bytes = responseID(o.Require("response_id"), "response_id"), source.AudioBytes(o, "delta")
	case audioDone, bufferStarted:
		e.responseID = responseID(o.Require("response_id"), "response_id")
	case bufferStopped:
		e.responseID = responseID(o, "response_id")
	case responseDone:
		e.readOutcome(o.Object("response"))
	case itemAdded:
		if e.tools = 1; o.Object("item").String("type") != "function_call_output" {
			e.kind = unknown
		}
	case transcript:
		e.Text = o.Words("transcript", transcripts)
	case failure:
		body := o.Object("error")
		e.fault = state.Fault{Module: Name, Code: readCode(body), Message: source.ErrorText(body, "message")}
		e.failed = !isHarmless(e.fault.Code, body.Value("message").Str)
	}
	return e
}

func (e *event) readOutcome(response protocol.Object) {
	e.responseID = responseID(response.Require("id"), "id")
	e.State = source.Known(response.String("status"), "completed", "cancelled", "failed", "incomplete")
	details := response.Object("status_details")
	filtered := source.Known(details.String("reason"), "content_filter")
	e.failed = e.State == "failed" || filtered != ""
	e.fault = state.Fault{Module: Name, Code: cmp.Or(readCode(details.Object("error")), filtered, "failed")}
	for _, item := range response.Objects("output") {
		if source.Known(item.String("type"), "function_call", "mcp_call") != "" {
			e.tools++
		}
		for _, part := range item.Objects("content") {
			e.hasAudio = e.hasAudio || strings.HasSuffix(part.String("type"), "audio")
		}
	}
}

// readRate reads the output format of a session or a response.
func readRate(o protocol.Object) int64 {
	switch cmp.Or(o.String("output_audio_format"), o.Object("audio").Object("output").Object("format").String("type")) {
	case "pcm16", "audio/pcm":
		return pcmRate
	case "g711_ulaw", "g711_alaw", "audio/pcmu", "audio/pcma":
		return g711Rate
	}
	return 0
}

func keepsTalking(o protocol.Object) bool {
	detection := o.Object("turn_detection")
	return detection.Has("interrupt_response") && !detection.Bool("interrupt_response")
}

func readCode(body protocol.Object) string {
	return cmp.Or(body.Code("code"), body.Code("type"))
}

// isHarmless reports whether the server has only refused a request that lost a race with its own turn detection.
func isHarmless(code, message string) bool {
	switch code {
	case "response_cancel_not_active", "conversation_already_has_active_response", "input_audio_buffer_commit_empty":
		return true
	}
	return strings.HasPrefix(message, "Cancellation failed")
}

func responseID(o protocol.Object, key string) source.Digest { return source.DigestOf(o.ID(key)) }
