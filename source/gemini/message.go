package gemini

import (
	"cmp"
	"mime"
	"strconv"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Sample rates in Hz. The Live API speaks 16-bit mono.
const (
	defaultRate = 24000
	lowestRate  = 1000
	highestRate = 384000
)

// message is the fields that are read. One message may hold several of them.
type message struct {
	ready, goAway                           bool
	userStarts, userEnds, streamEnds, asked bool
	toolCall, toolCancelled, toolAnswered   bool

	// writes is set for a part that is not audio, such as a thought.
	writes, hasAudio bool
	audio            time.Duration

	interrupted, generated, complete bool
	waiting, inProgress              bool
	failed                           bool
	fault                            state.Fault
	// heard and said are the transcripts.
	heard, said string
}

// key is the name that the object uses for a field: the wire's, or the Python SDK's.
func key(o protocol.Object, camel, snake string) string {
	if o.Has(snake) {
		return snake
	}
	return camel
}

func object(o protocol.Object, camel, snake string) protocol.Object {
	return o.Object(key(o, camel, snake))
}

func flag(o protocol.Object, camel, snake string) bool { return o.Bool(key(o, camel, snake)) }

func enum(o protocol.Object, camel, snake string) string {
	return strings.ToUpper(o.String(key(o, camel, snake)))
}

func has(o protocol.Object, camel, snake string) bool { return o.Has(camel) || o.Has(snake) }

func readMessage(o protocol.Object, transcripts bool) message {
	activity, input := object(o, "voiceActivity", "voice_activity"), object(o, "realtimeInput", "realtime_input")
	signal := cmp.Or(
		enum(activity, "type", "type"), enum(activity, "voiceActivityType", "voice_activity_type"),
		enum(object(o, "voiceActivityDetectionSignal", "voice_activity_detection_signal"), "vadSignalType", "vad_signal_type"))
	m := message{
		ready:         has(o, "setupComplete", "setup_complete"),
		goAway:        has(o, "goAway", "go_away"),
		userStarts:    signal == "ACTIVITY_START" || signal == "VAD_SIGNAL_TYPE_SOS" || has(input, "activityStart", "activity_start"),
		userEnds:      signal == "ACTIVITY_END" || signal == "VAD_SIGNAL_TYPE_EOS" || has(input, "activityEnd", "activity_end"),
		streamEnds:    flag(input, "audioStreamEnd", "audio_stream_end"),
		asked:         flag(object(o, "clientContent", "client_content"), "turnComplete", "turn_complete"),
		toolCall:      has(o, "toolCall", "tool_call"),
		toolCancelled: has(o, "toolCallCancellation", "tool_call_cancellation"),
		toolAnswered:  has(o, "toolResponse", "tool_response"),
	}
	m.readContent(object(o, "serverContent", "server_content"), transcripts)
	if body := o.Object("error"); o.Has("error") {
		code := cmp.Or(body.Code("status"), body.Code("code"))
		m.failed, m.fault = true, state.Fault{Module: Name, Code: code, Message: source.ErrorText(body, "message")}
	}
	return m
}

func (m *message) readContent(content protocol.Object, transcripts bool) {
	for _, part := range object(content, "modelTurn", "model_turn").Objects("parts") {
		blob := object(part, "inlineData", "inline_data")
		if rate := readRate(blob); rate > 0 && blob.Has("data") {
			m.hasAudio, m.audio = true, min(m.audio+source.PlayTime(source.AudioBytes(blob, "data"), 2*rate), state.AudibleLimit)
		} else {
			m.writes = true
		}
	}
	m.interrupted = content.Bool("interrupted")
	m.generated = flag(content, "generationComplete", "generation_complete")
	m.complete = flag(content, "turnComplete", "turn_complete")
	m.waiting = flag(content, "waitingForInput", "waiting_for_input")
	m.inProgress = enum(content, "interactionStatus", "interaction_status") == "IN_PROGRESS"
	m.heard = object(content, "inputTranscription", "input_transcription").Words("text", transcripts)
	m.said = object(content, "outputTranscription", "output_transcription").Words("text", transcripts)

	// Each other reason is a refusal or a failure.
	reasonKey := key(content, "turnCompleteReason", "turn_complete_reason")
	if reason := content.String(reasonKey); reason != "" && source.Known(reason, "TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT") == "" {
		m.failed, m.fault = true, state.Fault{Module: Name, Code: content.Code(reasonKey)}
	}
}

// readRate gives the sample rate of a blob, or zero if it is not audio.
func readRate(blob protocol.Object) int64 {
	name := key(blob, "mimeType", "mime_type")
	text := cmp.Or(blob.String(name), "audio/pcm")
	if text == "audio/pcm;rate=24000" { // Nearly every blob has this, and parsing allocates.
		return defaultRate
	}
	media, parameters, err := mime.ParseMediaType(text)
	if err == nil && !strings.HasPrefix(media, "audio/") {
		return 0
	}
	rate, _ := strconv.ParseInt(cmp.Or(parameters["rate"], strconv.Itoa(defaultRate)), 10, 64)
	if err != nil || rate < lowestRate || rate > highestRate {
		blob.Fail(name, "want a type such as audio/pcm;rate=24000")
		return 0
	}
	return rate
}

// echo names the message by its most important field. Its type is empty for a message that is not republished.
func (m *message) echo() source.Echo {
	for _, c := range []struct {
		holds      bool
		name, text string
	}{
		{m.failed, "error", ""},
		{m.ready, "setupComplete", ""},
		{m.interrupted, "interrupted", m.said},
		{m.complete, "turnComplete", m.said},
		{m.generated, "generationComplete", m.said},
		{m.toolCall, "toolCall", ""},
		{m.toolCancelled, "toolCallCancellation", ""},
		{m.toolAnswered, "toolResponse", ""},
		{m.userStarts, "activityStart", ""},
		{m.userEnds, "activityEnd", ""},
		{m.streamEnds, "audioStreamEnd", ""},
		{m.asked, "clientContent", ""},
		{m.waiting, "waitingForInput", ""},
		{m.goAway, "goAway", ""},
		{m.heard != "", "inputTranscription", m.heard},
		{m.said != "", "outputTranscription", m.said},
	} {
		if c.holds {
			return source.Echo{Type: c.name, Text: c.text}
		}
	}
	return source.Echo{}
}
