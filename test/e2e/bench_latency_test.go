package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const benchLEDs = "leds: {driver: file, path: $DIR/frames, count: 12}"

// benchDaemon is a typical device: 12 LEDs, and MQTT connected.
func benchDaemon(t testing.TB, config string, env ...string) (*testbed.Daemon, *testbed.Mosquitto) {
	broker := testbed.StartMosquitto(t)
	d := testbed.StartDaemon(t, fmt.Sprintf("%s\nmqtt: {broker: %q}\n%s", benchLEDs, broker.URL, config), env...)
	d.AwaitStatus(func(s protocol.Status) bool { return s.MQTT.Connected })
	return d, broker
}

// agoraEvent is the nth event as Agora writes it.
func agoraEvent(n int, flag state.State, on bool) string {
	return fmt.Sprintf(`{"event_id":"%d-%s","event_type":"state.%[2]s","event_ms":%d,"payload":{"value":%t,"timestamp":%[3]d}}`,
		n, flag, 1_800_000_000_000+int64(n), on)
}

// pause leaves time between events, as in life, for the process to fall asleep and its caches to cool.
func pause() { time.Sleep(10*time.Millisecond + rand.N(15*time.Millisecond)) }

// channel sends events one way. Every event must change the picture.
type channel struct {
	config  string
	connect func(*testbed.Daemon, *testbed.Mosquitto) (send func(string))
	event   func(n int) string
	// prepare, if set, goes over the socket a pause before each event, and is not timed.
	prepare string
}

// channels has every way in. Those of a turn alternate thinking with listening, so an animation is always running.
func channels(b *testing.B, padding string) map[string]func() channel {
	overSocket := func(event func(int) string) func() channel {
		return func() channel {
			return channel{event: event, connect: func(d *testbed.Daemon, _ *testbed.Mosquitto) func(string) {
				conn := d.Dial()
				return func(line string) { conn.Post(line) }
			}}
		}
	}
	overMQTT := func(topic string, event func(int) string) func() channel {
		return func() channel {
			return channel{event: event, connect: func(_ *testbed.Daemon, broker *testbed.Mosquitto) func(string) {
				home := broker.Subscribe("agentd/test/availability")
				home.Await("agentd/test/availability", "online")
				return func(payload string) { home.Publish("agentd/test/"+topic, payload) }
			}}
		}
	}
	// The first line changes the state. Listening is raised in advance, to show the moment that thinking falls.
	agora := func(n int) []string {
		if n%2 == 0 {
			return []string{`{` + padding + agoraEvent(n, state.Thinking, true)[1:], agoraEvent(n, state.Listening, true)}
		}
		return []string{`{` + padding + agoraEvent(n, state.Thinking, false)[1:]}
	}
	pick := func(n int, events ...string) string { return events[n%len(events)] }
	stack := func(name string, fields ...string) func() channel {
		return overSocket(func(n int) string { return as(name)(`{` + padding + pick(n, fields...) + `}`)[0] })
	}
	audio := `48000`
	if padding != "" {
		audio = silence(len(padding) * 3 / 4)
	}
	return map[string]func() channel{
		"socket": overSocket(func(n int) string { return strings.Join(agora(n), "\n") }),
		"envelope": overSocket(func(n int) string {
			var lines []string
			for _, message := range agora(n) {
				lines = append(lines, `{"channelName":"c","publisher":"p","message":`+strconv.Quote(message)+`}`)
			}
			return strings.Join(lines, "\n")
		}),
		"alibaba": overSocket(func(n int) string { return fmt.Sprintf(`{%s"type":1001,"data":{"state":%d}}`, padding, 2-n%2) }),
		"openai":  stack("openai", `"type":"input_audio_buffer.speech_stopped"`, `"type":"input_audio_buffer.speech_started"`),
		"gemini":  stack("gemini", `"voiceActivity":{"type":"ACTIVITY_END"}`, `"voiceActivity":{"type":"ACTIVITY_START"}`),
		"pipecat": stack("pipecat", `"type":"user-stopped-speaking"`, `"type":"user-started-speaking"`),
		"livekit": stack("livekit", `"type":"agent_state_changed","new_state":"thinking"`, `"type":"agent_state_changed","new_state":"listening"`),
		"xiaozhi": stack("xiaozhi", `"type":"listen","state":"stop"`, `"type":"listen","state":"start","mode":"manual"`),
		// A reply's first audio takes turns with a barge-in. The audio is a count of bytes, or base64 as large as the padding.
		"openai-audio": overSocket(func(n int) string {
			return as("openai")(pick(n, openaiDelta(n, audio), `{`+padding+`"type":"input_audio_buffer.speech_started"}`))[0]
		}),
		"gemini-audio": overSocket(func(n int) string {
			return as("gemini")(pick(n, geminiAudio(audio), `{`+padding+`"voiceActivity":{"type":"ACTIVITY_START"},"serverContent":{"interrupted":true,"turnComplete":true}}`))[0]
		}),
		"volume": overSocket(func(n int) string {
			return `{` + padding + `"event_type":"device.volume","payload":{"value":` + pick(n, "0.3", "0.8") + `}}`
		}),
		"timer": overSocket(func(n int) string {
			return `{` + padding + `"event_type":"timer.set","payload":{"id":"tea","total_s":600,"left_s":` + pick(n, "200", "500") + `}}`
		}),
		// The one press that shows before any source has answered is that which stops a timer's ring.
		"press": func() channel {
			c := overSocket(func(int) string { return `{` + padding + `"event_type":"button.pressed"}` })()
			c.prepare = `{"event_type":"timer.ringing","payload":{"id":"tea"}}`
			return c
		},
		"mqtt-notice": overMQTT("notice/set", func(n int) string {
			return `{"id":"door","pattern":"solid","color":"` + pick(n, "yellow", "magenta") + `"}`
		}),
		"mqtt-light": overMQTT("light/set", func(n int) string { return `{"state":"ON","color":"` + pick(n, "#ff5000", "#00ff50") + `"}` }),
		"wyoming": func() channel {
			uri := "tcp://" + testbed.ReserveAddress(b)
			return channel{
				config:  fmt.Sprintf("sources: {wyoming: {listen: %q}}", uri),
				connect: func(*testbed.Daemon, *testbed.Mosquitto) func(string) { return testbed.DialWyoming(b, uri).SendRaw },
				event: func(n int) string {
					return testbed.WyomingFrame(pick(n, "voice-stopped", "detection") + ` {` + padding + `"timestamp":1}`)
				},
			}
		},
		"lva": func() channel {
			server := testbed.StartLVA(b)
			return channel{
				config:  fmt.Sprintf("sources: {lva: {url: %q}}", server.URL),
				connect: func(*testbed.Daemon, *testbed.Mosquitto) func(string) { return server.SendRaw },
				event: func(n int) string {
					return testbed.LVAEvent(pick(n, "thinking", "listening") + ` {` + padding + `"n":1}`)
				},
			}
		},
		"rtm": func() channel {
			library := testbed.StartAgora(b, testbed.AgoraNative)
			return channel{
				config: library.Config("channel: kitchen"),
				connect: func(*testbed.Daemon, *testbed.Mosquitto) func(string) {
					login := library.AwaitLogin()
					return func(lines string) { login.Publish(strings.Split(lines, "\n")...) }
				},
				event: func(n int) string { return strings.Join(agora(n), "\n") },
			}
		},
	}
}

// BenchmarkEventToFrame times an event from its sender to the stamp on its first frame, in turns with the floor.
func BenchmarkEventToFrame(b *testing.B) {
	program := filepath.Join(b.TempDir(), "floor")
	out, err := exec.Command("go", "build", "-o", program, "./floor").CombinedOutput()
	require.NoError(b, err, string(out))

	for _, size := range []struct{ name, padding string }{{"small", ""}, {"32KB", `"text":"` + strings.Repeat("Some words. ", 2600) + `",`}} {
		for _, name := range []string{"socket", "envelope", "alibaba", "wyoming", "lva", "rtm",
			"openai", "gemini", "pipecat", "livekit", "xiaozhi", "openai-audio", "gemini-audio", "volume", "timer", "press", "mqtt-notice", "mqtt-light"} {
			if size.padding != "" && strings.HasPrefix(name, "mqtt") {
				continue // A command has no place for 32 KB.
			}
			b.Run(size.name+"/"+name, func(b *testing.B) {
				c := channels(b, size.padding)[name]()
				var d *testbed.Daemon
				var broker *testbed.Mosquitto
				asUnit(b, func() { d, broker = benchDaemon(b, c.config) })
				d.Send(`{"event_type":"device.volume","payload":{"value":0.5}}`) // The first report is no change.
				send, app := c.connect(d, broker), d.Dial()
				var floor net.Conn
				var floorFrames string
				asUnit(b, func() { floor, floorFrames = startFloor(b, program) })
				time.Sleep(200 * time.Millisecond)

				var sent, sentToFloor []time.Time
				for n := 0; b.Loop(); n++ {
					event := c.event(n)
					line := strings.ReplaceAll(event, "\n", " ")
					if c.prepare != "" {
						app.Send(c.prepare)
						pause()
					}
					pause()
					sent = append(sent, time.Now())
					send(event)
					pause()
					sentToFloor = append(sentToFloor, time.Now())
					_, err := floor.Write([]byte(line + "\n"))
					require.NoError(b, err)
				}
				time.Sleep(100 * time.Millisecond)
				reportAgainst(b, "floor", untilFrames(b, sent, d.Frames()), untilFrames(b, sentToFloor, testbed.ReadFrames(b, floorFrames)))
			})
		}
	}
}

func startFloor(b *testing.B, program string) (conn net.Conn, frames string) {
	dir := testbed.ShortDir(b)
	socket, frames := filepath.Join(dir, "socket"), filepath.Join(dir, "frames")
	cmd := exec.Command(program, socket, frames)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	testbed.Until(b, func() bool { conn, _ = net.Dial("unix", socket); return conn != nil }, func() string { return "for the floor" })
	return conn, frames
}

func untilFrames(b *testing.B, sent []time.Time, frames []testbed.Frame) (delays []time.Duration) {
	for _, at := range sent {
		i := slices.IndexFunc(frames, func(frame testbed.Frame) bool { return frame.At.After(at) })
		require.GreaterOrEqual(b, i, 0, "an event got no frame")
		delays = append(delays, frames[i].At.Sub(at))
	}
	return delays
}

// BenchmarkEventToSubscriber times a socket line to a subscriber, in turns with a direct publish through the same broker.
func BenchmarkEventToSubscriber(b *testing.B) {
	d, broker := benchDaemon(b, "")
	const events, direct = "agentd/test/event", "direct"
	subscriber, publisher, conn := broker.Subscribe(events, direct), broker.Subscribe("unused"), d.Dial()
	var viaDaemon, directly []time.Duration
	for n := 0; b.Loop(); n++ {
		line := []string{mutedLine, unmutedLine}[n%2]
		pause()
		sent := time.Now()
		conn.Post(line)
		event := subscriber.Await(events, "muted")
		viaDaemon = append(viaDaemon, event.At.Sub(sent))
		pause()
		sent = time.Now()
		publisher.Publish(direct, event.Payload)
		directly = append(directly, subscriber.Await(direct, "muted").At.Sub(sent))
	}
	reportAgainst(b, "direct", viaDaemon, directly)
}

func percentile(delays []time.Duration, percent int) float64 {
	return float64(slices.Sorted(slices.Values(delays))[(len(delays)-1)*percent/100]) / float64(time.Microsecond)
}

func reportAgainst(b *testing.B, base string, delays, baseDelays []time.Duration) {
	b.ReportMetric(0, "ns/op")
	for _, p := range []int{50, 99} {
		b.ReportMetric(percentile(delays, p), fmt.Sprintf("p%d-µs", p))
		b.ReportMetric(percentile(delays, p)/percentile(baseDelays, p), fmt.Sprintf("p%d-x-%s", p, base))
	}
}
