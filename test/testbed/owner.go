package testbed

import (
	"fmt"
	"strings"

	"agentd/state"
)

// FullOwnerLines make a client the owner of a link that is muted, and make the engine keep all that it will for one source.
func FullOwnerLines() (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add(`{"event_type":"link.connected","payload":{"value":true}}`)
	add(`{"event_type":"device.volume","payload":{"value":0.5}}`)
	for i := range 512 {
		// Each is older than the one before, so that its id is remembered and nothing is republished.
		add(`{"event_id":"%d","event_type":"device.muted","payload":{"value":true,"timestamp":%d}}`, i, 1000-i)
	}
	for i := range state.MaxTimers {
		add(`{"event_type":"timer.set","payload":{"id":"%0128d","name":"%0128[1]d","total_s":900}}`, i)
		add(`{"event_type":"notice.show","payload":{"id":"%064d"}}`, i)
		add(`{"event_type":"openai","payload":{"type":"response.created","response":{"id":"%0128d"}}}`, i)
		add(`{"event_type":"aichat.message","payload":{"requestId":"%0900d","messageState":4}}`, i)
	}
	add(`{"event_type":"aichat.play_state","payload":{"value":1,"id":"%04096d"}}`, 0)
	add(`{"event_type":"openai","payload":{"type":"error","error":{"code":"full","message":"%04096d"}}}`, 0)
	for _, stack := range []string{"gemini", "pipecat", "livekit", "xiaozhi"} {
		add(`{"event_type":%q,"payload":{}}`, stack)
	}
	for i := range 4 {
		add(`{"object":"message.interrupt","message_id":"%0128d","turn_id":%[1]d}`, i)
	}
	add(`{"publisher":"%0128d","channelName":"%0128[1]d","message":"{\"object\":\"message.state\",\"state\":\"listening\"}"}`, 0)
	add(`{"eventType":"SNAPSHOT","channelName":"%0128d","snapshot":[]}`, 1)
	add(`{"event_type":"state.listening","payload":{"value":true}}`)
	add(`{"event_type":"state.speaking","payload":{"value":true}}`)
	var words []string
	for i := range 64 {
		words = append(words, fmt.Sprintf("[%d,90]", i*100))
	}
	add(`{"event_type":"speech.words","payload":{"id":"%04096d","words_ms":[%s]}}`, 0, strings.Join(words, ","))
	for i := range 32 {
		add(`{"event_type":"rtc.stream_message","payload":{"value":"%0128d|1|2|AAAA"}}`, i)
	}
	return lines
}
