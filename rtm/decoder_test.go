package rtm_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/encode"
	"agentd/protocol"
	"agentd/rtm"
	"agentd/state"
)

const speakingEnds = `{"event_id":"e1","event_type":"state.speaking","event_ms":2000,"payload":{"value":false,"timestamp":1900}}`

func decodeAt(t testing.TB, d *rtm.Decoder, now time.Duration, text string) (protocol.Message, error) {
	t.Helper()
	line, err := protocol.Parse(text)
	require.NoError(t, err, text)
	return d.Decode(now, line)
}

func mustDecode(t testing.TB, d *rtm.Decoder, text string) protocol.Message {
	t.Helper()
	message, err := decodeAt(t, d, 0, text)
	require.NoError(t, err, text)
	return message
}

func quote(text string) string { return string(encode.JSON(text)) }

func fromAgent(message string) string {
	return `{"channelName":"c","publisher":"7","message":` + quote(message) + `}`
}

// step is a line that arrives at a second, and the inputs that it must give. The line "reset" calls Reset.
type step struct {
	second     int
	line, want string
}

func play(t *testing.T, d *rtm.Decoder, steps []step) {
	t.Helper()
	for i, s := range steps {
		if s.line == "reset" {
			d.Reset()
			continue
		}
		message, err := decodeAt(t, d, time.Duration(s.second)*time.Second, s.line)
		require.NoError(t, err, "step %d", i)
		require.Equal(t, s.want, brief(message.Inputs), "step %d: %s", i, s.line)
	}
}

func TestEveryEnvelopeGivesTheSameMessage(t *testing.T) {
	var list, indexed []string
	for i, b := range []byte(speakingEnds) {
		list, indexed = append(list, fmt.Sprint(b)), append(indexed, fmt.Sprintf(`"%d":%d`, i, b))
	}
	body, encoded := quote(speakingEnds), base64.StdEncoding.EncodeToString([]byte(speakingEnds))
	for name, line := range map[string]string{
		"bare":          speakingEnds,
		"web":           `{"channelType":"MESSAGE","channelName":"c","messageType":"STRING","customType":null,"publisher":"7","message":` + body + `}`,
		"web, binary":   `{"channelName":"c","publisher":"7","message":{` + strings.Join(indexed, ",") + `}}`,
		"node, binary":  `{"channelName":"c","publisher":"7","message":{"type":"Buffer","data":[` + strings.Join(list, ",") + `]}}`,
		"parsed":        `{"channelName":"c","publisher":7,"message":` + speakingEnds + `}`,
		"go":            `{"ChannelType":1,"ChannelName":"c","Publisher":"7","Message":"` + encoded + `"}`,
		"python":        `{"channel_type":1,"channel_name":"c","publisher":"7","message_length":9,"message":` + body + `}`,
		"android":       `{"publisherId":"7","message":{"data":` + body + `}}`,
		"stream":        stream(speakingEnds),
		"stream, chunk": stream("m|1|1|" + encoded),
	} {
		t.Run(name, func(t *testing.T) {
			message := mustDecode(t, &rtm.Decoder{AgentID: "7"}, line)
			assert.Equal(t, "state.speaking", message.Type)
			assert.Equal(t, []state.Input{{Kind: state.SetSpeaking, ID: "e1", Stamp: 1900}}, message.Inputs)
			assert.Equal(t, speakingEnds, string(message.Echo()))
			if name != "bare" && !strings.HasPrefix(name, "stream") {
				assert.Zero(t, mustDecode(t, &rtm.Decoder{AgentID: "8"}, line))
			}
		})
	}
}

func TestInputs(t *testing.T) {
	for line, want := range map[string]state.Input{
		flag("listening", true): {Kind: state.SetListening, On: true},
		flag("thinking", false): {Kind: state.SetThinking},
		`{"event_type":"state.speaking","payload":{"value":false,"remaining_ms":1500}}`: {Kind: state.SetSpeaking, Remaining: 1500 * time.Millisecond},
		`{"event_type":"state.speaking","payload":{"value":false,"remaining_ms":9e18}}`: {Kind: state.SetSpeaking, Remaining: state.AudibleLimit},
		`{"event_type":"state.speaking","payload":{"value":false,"remaining_ms":-1}}`:   {Kind: state.SetSpeaking},
		`{"object":"message.interrupt"}`:                                                {Kind: state.Interrupt},
		`{"object":"message.interrupt","message_id":"m","send_ts":5}`:                   {Kind: state.Interrupt, ID: "m", Stamp: 5},
		`{"object":"message.error"}`:                                                    {Kind: state.Error},
		`{"object":"message.error","module":"tts","code":-42,"message_id":"m"}`:         {Kind: state.Error, ID: "m", Fault: state.Fault{Module: "tts", Code: "-42"}},
		`{"object":"message.error","code":"stt-failed","message":"a\u001b[2J\nb"}`:      {Kind: state.Error, Fault: state.Fault{Code: "stt-failed", Message: "a [2J b"}},
	} {
		assert.Equal(t, []state.Input{want}, mustDecode(t, new(rtm.Decoder), line).Inputs, line)
	}
}

// echoed are lines that hold only known fields.
var echoed = []string{
	`{"object":"message.interrupt","turn_id":0,"start_ms":7,"send_ts":5,"message_id":"m"}`,
	`{"object":"message.error","module":"llm","code":500,"message":"down","turn_id":2}`,
	`{"object":"message.error","code":"busy"}`,
	`{"object":"message.metrics","module":"tts","metric_name":"ttfb","latency_ms":0,"turn_id":2}`,
	`{"object":"message.sal_status","status":"VP_DISABLED"}`,
	`{"object":"message.state","state":"silent","turn_id":1,"ts_ms":9,"message_id":"m"}`,
	`{"object":"user.transcription","text":"你好","final":false,"turn_id":1,"language":"zh-CN"}`,
	`{"object":"assistant.transcription","text":"Hello","turn_status":0,"turn_id":1}`,
	`{"event_type":"user.manual_eos.result","payload":{"success":false,"request_id":"r","error_message":"no"}}`,
	`{"event_type":"assistant.manual_eos.result","payload":{"reason":"max_duration","turn_id":3}}`,
	`{"event_type":"turn.finished","payload":{"turn_id":2,"agent_id":"A","start":{"start_at":5},
		"metrics":{"e2e_latency_ms":900,"segmented_latency_ms":[{"name":"llm_ttft","latency":400}]}}}`,
}

func TestEchoHoldsTheKnownFieldsAndNoOthers(t *testing.T) {
	for _, line := range echoed {
		message := mustDecode(t, &rtm.Decoder{Transcripts: true}, `{"token":"s3cret",`+line[1:])
		if message.FullEcho != nil {
			assert.NotContains(t, string(message.Echo()), `message":`)
			message.Echo = message.FullEcho
		}
		assert.JSONEq(t, line, string(message.Echo()))
		assert.Contains(t, line, `"`+message.Type+`"`)
	}
	assert.JSONEq(t, `{"event_type":"turn.finished","payload":{"turn_id":2,"metrics":{"e2e_latency_ms":900}}}`,
		string(mustDecode(t, new(rtm.Decoder), `{"event_type":"turn.finished","turn_id":2,"metrics":{"e2e_latency_ms":900.4}}`).Echo()))
}

func TestWordsStayPrivateByDefault(t *testing.T) {
	for _, object := range []string{"user.transcription", "assistant.transcription", "message.user", "message.info"} {
		line := `{"object":"` + object + `","text":"private","words":[{"word":"private"}],"content":"private","message":"private"}`
		assert.JSONEq(t, `{"object":"`+object+`"}`, string(mustDecode(t, new(rtm.Decoder), line).Echo()))
	}
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	message := mustDecode(t, new(rtm.Decoder), `{"object":"message.error","message":"`+strings.Repeat("好", 9000)+`"}`)
	assert.Equal(t, strings.Repeat("好", protocol.MaxText/3), message.Inputs[0].Fault.Message)
}

var rejected = map[string]string{
	`{"event_type":"state.speaking"}`:                                          "payload.value: missing",
	`{"event_type":"state.speaking","payload":{"value":null}}`:                 "payload.value: missing",
	`{"event_type":"state.speaking","payload":{"value":"false"}}`:              "payload.value: want true or false, got a string",
	`{"event_type":"state.speaking","payload":[]}`:                             "payload: want an object, got a list",
	`{"event_type":"state.thinking","payload":{"value":true,"timestamp":"1"}}`: "payload.timestamp: want a number, got a string",
	`{"event_type":5}`: "event_type: want a string, got a number",
	`{"object":"message.state","state":"dancing"}`:     "state: want idle, silent",
	`{"object":"message.error","code":[]}`:             "code: want a string or a number, got a list",
	`{"publisher":"7","message":5}`:                    "message: want a string, got a number",
	`{"eventType":"REMOTE_STATE_CHANGED"}`:             "stateChanged: missing",
	`{"eventType":"SNAPSHOT","snapshot":"x"}`:          "snapshot: want a list, got a string",
	`{"event_type":"rtc.stream_message","payload":{}}`: "payload.value: missing",
	fromAgent(`{"event_type":`):                        "message: malformed JSON",
	fromAgent(`{"event_type":"state.thinking"}`):       "message: payload.value: missing",
	stream("hello"):             "want JSON or id|index|total|base64",
	stream("m|0|1|e30="):        "index is not a number from 1",
	stream("m|2|1|e30="):        "total is not",
	stream("m|1|99999999|e30="): "total is not",
	stream("m|1|1|*"):           "not base64",
}

func TestRejectionsNameTheirCauseAndChangeNothing(t *testing.T) {
	for line, cause := range rejected {
		var d rtm.Decoder
		message, err := decodeAt(t, &d, time.Hour, line)
		require.ErrorContains(t, err, cause, line)
		assert.Zero(t, message)
		assert.Empty(t, d.Agent())
		assert.Equal(t, "+thinking", brief(mustDecode(t, &d, changed("9", `"thinking":"true"`)).Inputs))
	}
}

func TestOtherLinesAreLeftUnharmedForTheNextDecoder(t *testing.T) {
	for _, text := range []string{
		`{}`,
		`{"type":1001,"data":{"state":3},"senderId":"a"}`,
		`{"type":1,"message":"hello"}`,
		`{"event_type":"aichat.play_state","event_id":5,"payload":7}`,
		`{"object":"message.new"}`,
		`{"eventType":"ERROR_OUT_OF_SERVICE"}`,
		fromAgent(`{"event_type":"device.muted","payload":{"value":true}}`),
		fromAgent(fromAgent(speakingEnds)),
		fromAgent(`{}`),
	} {
		line, err := protocol.Parse(text)
		require.NoError(t, err)
		_, err = new(rtm.Decoder).Decode(0, line)
		require.ErrorIs(t, err, protocol.ErrUnknown, text)
		assert.NoError(t, line.Err(), text)
	}
}

func TestOneBargeInIsOneInterrupt(t *testing.T) {
	message := func(fields string) string { return `{"object":"message.interrupt"` + fields + `}` }
	cut := func(fields string) string {
		return `{"object":"assistant.transcription","turn_status":2` + fields + `}`
	}
	const one, two = `,"turn_id":1`, `,"turn_id":2`
	for name, steps := range map[string][]step{
		"message first":    {{0, message(one), "interrupt"}, {4, cut(one), ""}, {5, cut(one), ""}},
		"transcript first": {{0, cut(one), "interrupt"}, {1, message(one + `,"message_id":"m"`), ""}, {60, message(one + `,"message_id":"m"`), ""}},
		"no turn":          {{0, message(""), "interrupt"}, {1, cut(one), ""}, {1, cut(two), "interrupt"}},
		"two without ids":  {{0, message(""), "interrupt"}, {0, message(""), "interrupt"}},
		"interleaved":      {{0, message(one), "interrupt"}, {1, message(two), "interrupt"}, {1, cut(one), ""}, {1, cut(two), ""}},
		"a later agent":    {{0, cut(one), "interrupt"}, {60, message(one), "interrupt"}},
		"after a reset":    {{0, cut(one), "interrupt"}, {0, "reset", ""}, {1, cut(one), "interrupt"}},
		"a turn that ends": {{0, `{"object":"assistant.transcription","turn_status":1}`, "words"}},
	} {
		t.Run(name, func(t *testing.T) { play(t, new(rtm.Decoder), steps) })
	}
}

func TestLegacyStateIsOrderedAndDroppedWhole(t *testing.T) {
	inputs := mustDecode(t, new(rtm.Decoder), `{"object":"message.state","state":"thinking","ts_ms":9,"message_id":"m"}`).Inputs
	require.Equal(t, "+thinking -speaking -listening", brief(inputs))
	ids := map[string]bool{}
	for _, in := range inputs {
		assert.EqualValues(t, 9, in.Stamp)
		ids[in.ID] = true
	}
	assert.Len(t, ids, 3)
}
