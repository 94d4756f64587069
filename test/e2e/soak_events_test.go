package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// traffic makes endless conversations in each source's words. Their ids never repeat, so that whatever keeps ids grows.
type traffic struct {
	random *rand.Rand
	sent   int
}

// disturb takes count events from next, with some lost, repeated or reordered.
func (t *traffic) disturb(count int, next func(n int) string) []string {
	var events []string
	for n := t.sent; len(events) < count; n++ {
		t.sent++
		event := next(n)
		events = append(events, slices.Repeat([]string{event}, []int{0, 2, 1}[min(t.random.IntN(20), 2)])...)
		if last := len(events) - 1; last > 2 && t.random.IntN(10) == 0 {
			other := last - t.random.IntN(4)
			events[last], events[other] = events[other], events[last]
		}
	}
	return events[:count]
}

// cycle goes round the events. In each, @ stands for the number of the round.
func cycle(events ...string) func(int) string {
	return func(n int) string { return strings.ReplaceAll(events[n%len(events)], "@", strconv.Itoa(n/len(events))) }
}

// agora has some events enveloped, far out in time, or of another kind.
func (t *traffic) agora(count int) []string {
	other := cycle(mutedLine, unmutedLine, `{"object":"message.interrupt"}`, `{"object":"message.error","code":1}`,
		`{"event_type":"playback.started"}`, `{"event_type":"playback.finished"}`, `{"type":1001,"data":{"state":2}}`)
	return t.disturb(count, func(n int) string {
		line := strings.TrimSpace(turnEvents(n, n+1))
		switch t.random.IntN(20) {
		case 0:
			return `{"channelName":"c","publisher":"agent","message":` + strconv.Quote(line) + `}`
		case 1:
			return strings.ReplaceAll(line, ":18000", ":"+strconv.Itoa(1+t.random.IntN(99999)))
		case 2:
			return other(t.random.IntN(7))
		}
		return line
	})
}

func (t *traffic) openai(count int) []string {
	event := cycle(ofType("input_audio_buffer.speech_started"), ofType("input_audio_buffer.speech_stopped"),
		`{"type":"response.created","response":{"id":"r@","status":"in_progress"}}`,
		`{"type":"response.output_audio.delta","response_id":"r@","delta":`+silence(4800)+`}`,
		`{"type":"response.done","response":{"id":"r@","status":"completed"}}`)
	return t.disturb(count, func(n int) string { return as("openai")(event(n))[0] })
}

// indicators are timers, notices and the volume. Those whose end is lost run out within seconds, or ring.
func (t *traffic) indicators(count int) []string {
	line := func(eventType, payload string) string {
		return fmt.Sprintf(`{"event_type":%q,"payload":{%s}}`, eventType, payload)
	}
	return t.disturb(count, cycle(
		line("timer.set", `"id":"t@","total_s":2,"name":"tea"`), line("notice.show", `"id":"n@","pattern":"spin","color":"#ff00ff","seconds":1`),
		line("device.volume", `"value":0.@`), line("timer.set", `"id":"t@","left_s":1,"paused":true`), line("timer.ringing", `"id":"t@"`),
		line("notice.show", `"id":"n@","progress":0.@,"seconds":1`), line("device.volume", `"value":0.5,"muted":true`),
		line("button.pressed", `"gesture":"double"`), line("timer.cleared", `"id":"t@"`), line("notice.clear", `"id":"n@"`),
	))
}

func (t *traffic) lva(count int) []string {
	const timer = ` {"id":"t@","name":"tea","total_seconds":60,"seconds_left":60}`
	return t.disturb(count, cycle("wake_word_detected", "listening", `stt_text {"text":"question @"}`, "thinking", "timer_ticking"+timer,
		"tts_speaking", "tts_finished", "idle", "timer_ringing"+timer, "idle", `muted {"muted":true}`, `muted {"muted":false}`))
}

func (t *traffic) wyoming(count int) []string {
	return t.disturb(count, cycle("detection", "voice-started", "voice-stopped", `transcript {"text":"question @"}`,
		`timer-started {"id":"t@","total_seconds":60}`, `synthesize {"text":"answer @"}`, "audio-start", `audio-stop {"timestamp":300}`,
		"played", `timer-finished {"id":"t@"}`, `timer-cancelled {"id":"t@"}`))
}
