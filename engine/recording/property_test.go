package recording

import (
	"bytes"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

func TestMain(m *testing.M) {
	// The command line can still choose others.
	for _, setting := range [][2]string{{"rapid.seed", "1"}, {"rapid.checks", "1000"}, {"rapid.nofailfile", "true"}} {
		if err := flag.Set(setting[0], setting[1]); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// anyLine draws a socket line of any kind, with few enough ids and stamps that some repeat or come out of order.
func anyLine(t *rapid.T) string {
	on, n := rapid.Bool().Draw(t, "on"), rapid.IntRange(1, 3).Draw(t, "n")
	own := rapid.SampledFrom([]string{
		"state.listening", "state.thinking", "state.speaking", "state.speaking", "device.muted", "link.connected", "link.connected",
		"playback.started", "playback.finished", "playback.unsure", "conversation.ended", "button.pressed", "interrupt.requested",
	}).Draw(t, "type")
	monitor := rapid.SampledFrom([]string{"pulse", "tap", "alsa"}).Draw(t, "monitor")
	sign := rapid.SampledFrom([]string{"ready", "lost", "opened", "levels", "levels", "rewound", "closed"}).Draw(t, "sign")
	report := fmt.Sprintf(`{"event_type":"playback.monitor","payload":{"monitor":%q,"sign":%q,"stream":%d,"db":[-9,-20,-60,-12]`, monitor, sign, n)
	return rapid.SampledFrom([]string{
		fmt.Sprintf(`{"event_type":%q,"payload":{"value":%t}}`, own, on),
		fmt.Sprintf(`{"event_type":%q,"payload":{"value":%t}}`, own, on),
		fmt.Sprintf(`{"event_type":%q,"event_id":"%d","payload":{"value":%t,"id":"%[2]d","timestamp":%[2]d000}}`, own, n, on),
		fmt.Sprintf(`{"event_type":"state.speaking","payload":{"value":false,"remaining_ms":%d00}}`, n),
		fmt.Sprintf(`{"event_type":"state.speaking","payload":{"value":false,"audio_ms":%d500}}`, n),
		fmt.Sprintf(`{"event_type":"speech.words","payload":{"id":%d,"final":%t,"words_ms":[[0,200],[%[1]d00,300]]}}`, n, on),
		fmt.Sprintf(`{"object":"assistant.transcription","turn_id":%d,"turn_status":%d,"words":[{"start_ms":%[1]d00,"duration_ms":250}]}`,
			n, rapid.IntRange(0, 2).Draw(t, "status")),
		fmt.Sprintf(`{"object":"message.state","state":%q,"ts_ms":%d000}`, []string{"idle", "listening", "thinking", "speaking"}[n], n),
		fmt.Sprintf(`{"object":"message.interrupt","turn_id":%d}`, n),
		`{"object":"message.interrupt"}`,
		`{"object":"message.error","module":"tts","code":500}`,
		fmt.Sprintf(`{"eventType":"REMOTE_STATE_CHANGED","publisher":"p","stateChanged":{"listening":"%t"}}`, on),
		`{"eventType":"REMOTE_LEAVE","publisher":"p"}`,
		fmt.Sprintf(`{"type":1001,"data":{"state":%d}}`, n),
		`{"type":1010}`,
		fmt.Sprintf(`{"event_type":"aichat.engine_state","payload":{"value":%d}}`, n+1),
		fmt.Sprintf(`{"event_type":"aichat.play_state","payload":{"value":%d}}`, n),
		fmt.Sprintf(`{"event_type":"timer.set","payload":{"id":%d,"total_s":9,"left_s":%[1]d.5,"paused":%t}}`, n, on),
		fmt.Sprintf(`{"event_type":"timer.%s","payload":{"id":%d}}`, rapid.SampledFrom([]string{"ringing", "cleared"}).Draw(t, "timer"), n),
		fmt.Sprintf(`{"event_type":"device.volume","payload":{"value":0.%d,"muted":%t}}`, n, on),
		fmt.Sprintf(`{"event_type":"notice.show","payload":{"id":%d,"seconds":%[1]d}}`, n),
		report + `}}`,
		report + `,"ahead_ms":300}}`,
	}).Draw(t, "line")
}

// events is a viewer that keeps them.
type events []state.Event

func (*events) input(time.Duration, state.Input)                {}
func (*events) observation(time.Duration, playback.Observation) {}
func (e *events) event(event state.Event)                       { *e = append(*e, event) }

func TestReplayEqualsTheLiveEngineOnEveryInput(t *testing.T) {
	origins := rapid.SampledFrom([]engine.Origin{{Client: 1}, {Client: 2}, {Client: 3, Monitor: true}, {Name: "lva"}})
	rapid.Check(t, func(t *rapid.T) {
		e := engine.New(defaults)
		var live events
		var file bytes.Buffer
		handle := func(now time.Duration, from engine.Origin, message engine.Message) {
			result, _ := e.Handle(now, from, message)
			for _, event := range result.Events {
				event.Fault.Message = "" // a recording holds no texts
				event.Timer.ID = anonymous(event.Timer.ID)
				live = append(live, event)
			}
			for _, entry := range Entries(now, result) {
				fmt.Fprintf(&file, "%s\n", entry)
			}
		}
		runUntil := func(until time.Duration) {
			for due := e.Snapshot().Deadline; due <= until && due != state.Never; due = e.Snapshot().Deadline {
				handle(due, engine.Origin{}, engine.Message{})
			}
		}

		var now time.Duration
		Opening(e, 0, func(entry []byte) { fmt.Fprintf(&file, "%s\n", entry) })
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			now += time.Duration(rapid.IntRange(0, 900).Draw(t, "wait")) * time.Millisecond
			runUntil(now)
			from := origins.Draw(t, "from")
			if from.Client != 0 && rapid.IntRange(0, 9).Draw(t, "hangs up") == 0 {
				handle(now, from, engine.Message{HangUp: true})
				continue
			}
			line, err := protocol.Parse(anyLine(t))
			require.NoError(t, err)
			handle(now, from, engine.Message{Line: &line})
		}
		runUntil(state.Never)

		var replayed events
		require.NoError(t, play(&file, nil, defaults, &replayed, func(line uint64, err error) { t.Fatalf("line %d: %v", line, err) }))
		require.Equal(t, live, replayed)
	})
}
