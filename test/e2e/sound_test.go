package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const (
	soundReply = "It is twelve degrees and raining. Take an umbrella."

	// These allow for a loaded machine, and are far from the second by which the server is wrong.
	soundEarly = 250 * time.Millisecond
	soundLate  = 900 * time.Millisecond
	// soundFirstWait is the longest that a source's first reply waits in a silence where the source did not put its end.
	soundFirstWait = 2 * time.Second
)

// soundFlag is a state event as Agora's RTM delivers it.
func soundFlag(flag state.State, on bool) string {
	now := time.Now()
	message := fmt.Sprintf(`{"event_id":"%x","event_type":"state.%s","event_ms":%d,"payload":{"value":%t,"timestamp":%[3]d}}`,
		now.UnixNano(), flag, now.UnixMilli(), on)
	return `{"channelName":"kitchen","publisher":"agent","message":` + strconv.Quote(message) + `}`
}

// soundDaemon leaves the choice of monitor to the daemon, on a device with no sound card.
func soundDaemon(t testing.TB, server *testbed.SoundServer, config string) *testbed.Daemon {
	d := testbed.StartDaemon(t, "playback: {alsa: {proc: $DIR}}\n"+config, "PULSE_SERVER="+server.Address)
	soundAwaitMonitor(d, playback.Pulse, true, 0)
	return d
}

func soundAwaitMonitor(d *testbed.Daemon, monitor playback.Monitor, ready bool, streams int) {
	d.AwaitStatus(func(status protocol.Status) bool {
		return slices.ContainsFunc(status.Playback.Monitors, func(m protocol.MonitorStatus) bool {
			return m.Monitor == monitor && m.Ready == ready && m.Streams >= streams
		})
	})
}

// soundBegin takes the agent through a question, to the start of its reply.
func soundBegin(d *testbed.Daemon) {
	d.Send(soundFlag(state.Listening, true))
	d.Send(soundFlag(state.Listening, false), soundFlag(state.Thinking, true))
	time.Sleep(200 * time.Millisecond)
	d.Send(soundFlag(state.Thinking, false), soundFlag(state.Speaking, true))
}

// soundTurn plays a reply whose server says false a second too soon, and returns when the player exited.
func soundTurn(d *testbed.Daemon, length time.Duration, play func() *testbed.SoundPlayer, afterFalse ...string) time.Time {
	soundBegin(d)
	player := play()
	time.Sleep(length - time.Second)
	d.Send(append([]string{soundFlag(state.Speaking, false)}, afterFalse...)...)
	return player.Wait()
}

func soundEndsAt(t *testing.T, what string, want, got time.Time) {
	t.Helper()
	t.Logf("%s: %v after the sound", what, got.Sub(want).Round(time.Millisecond))
	assert.WithinRange(t, got, want.Add(-soundEarly), want.Add(soundLate), what)
}

func soundAwaitEnd(t *testing.T, events *testbed.Watcher, ended time.Time, by ...string) {
	t.Helper()
	event := events.Await("speaking_ended")
	assert.Contains(t, by, string(event.EndedBy))
	soundEndsAt(t, "speaking_ended", ended, event.Received)
}

// soundAwaitFirstEnd is soundAwaitEnd for one of the first replies whose server was wrong, in a stream that stays open.
func soundAwaitFirstEnd(t *testing.T, events *testbed.Watcher, ended time.Time) {
	t.Helper()
	event := events.Await("speaking_ended")
	assert.Equal(t, state.BySilence, event.EndedBy)
	t.Logf("the first speaking_ended: %v after the sound", event.Received.Sub(ended).Round(time.Millisecond))
	assert.WithinRange(t, event.Received, ended.Add(-soundEarly), ended.Add(soundFirstWait+soundLate/2))
}

func TestSoundHoldsLEDsAndMQTTUntilTheSpeakerStops(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		speech, broker := testbed.Speech(t, soundReply), testbed.StartMosquitto(t)
		subscriber := broker.Subscribe("agentd/test/#")
		d := soundDaemon(t, server, fmt.Sprintf("mqtt: {broker: %q}", broker.URL))
		subscriber.Await("agentd/test/availability", "online")
		play := func() *testbed.SoundPlayer { return server.Play(speech.Path) }

		ended := soundTurn(d, speech.Length, play)
		began := subscriber.Await("agentd/test/state", `"speaking"`).At
		next := subscriber.Await("agentd/test/state", "")
		assert.Equal(t, "idle", gjson.Get(next.Payload, "state").Str)
		soundEndsAt(t, "the MQTT state", ended, next.At)
		event := subscriber.Await("agentd/test/event", "speaking_ended").Payload
		assert.Equal(t, "stream", gjson.Get(event, "ended_by").Str)
		assert.Greater(t, gjson.Get(event, "tail_ms").Int(), int64(500))

		d.AwaitLit(false)
		frames := d.Frames()
		dark := slices.IndexFunc(frames, func(f testbed.Frame) bool { return f.At.After(began) && !f.Lit() })
		require.Positive(t, dark)
		require.True(t, frames[dark-1].Lit())
		soundEndsAt(t, "the first dark frame", ended, frames[dark].At)

		// Agora says listening straight after its false, which must not cut the tail either.
		ended = soundTurn(d, speech.Length, play, testbed.Flag(state.Listening, true))
		subscriber.Await("agentd/test/state", `"speaking","muted":false,"listening":true`)
		next = subscriber.Await("agentd/test/state", "")
		assert.Equal(t, "listening", gjson.Get(next.Payload, "state").Str)
		soundEndsAt(t, "the MQTT state", ended, next.At)
		assert.Equal(t, playback.Pulse, d.Status().Playback.Monitor)
	})
}

// PulseAudio's null sink, as it comes, can start a stream two seconds late.
func TestSoundThatStartsLateIsWaitedFor(t *testing.T) {
	server := testbed.StartPulseAudio(t)
	server.Pactl("load-module", "module-null-sink", "sink_name=lazy")
	server.SetDefaultSink("lazy")
	speech, d := testbed.Speech(t, soundReply), soundDaemon(t, server, "")
	events := d.Watch()
	soundAwaitEnd(t, events, soundTurn(d, speech.Length, func() *testbed.SoundPlayer { return server.Play(speech.Path) }), "stream")
}

func TestSoundOfMusicNeitherHoldsNorEndsAReply(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		speech, d := testbed.Speech(t, soundReply), soundDaemon(t, server, "")
		events := d.Watch()
		music := server.Play(testbed.Tone(t, time.Minute).Path)
		soundAwaitMonitor(d, playback.Pulse, true, 1)
		time.Sleep(2 * time.Second)
		play := func() *testbed.SoundPlayer { return server.Play(speech.Path) }

		soundAwaitEnd(t, events, soundTurn(d, speech.Length, play), "stream")
		require.True(t, music.Playing())

		defer time.AfterFunc(speech.Length-500*time.Millisecond, music.Stop).Stop() // during the tail
		soundAwaitEnd(t, events, soundTurn(d, speech.Length, play), "stream")
	})
}

func TestSoundEndsInAStreamThatStaysOpen(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		const lead = 3 * time.Second
		speech, d := testbed.Speech(t, soundReply), soundDaemon(t, server, "")
		events := d.Watch()
		call := server.Play(speech.Then(t, lead, speech).Then(t, lead, speech).Padded(t, lead, time.Minute).Path, "--latency-msec=100")
		soundAwaitMonitor(d, playback.Pulse, true, 1)
		ended := time.Now()
		turn := func() time.Time {
			time.Sleep(time.Until(ended.Add(lead - 800*time.Millisecond)))
			soundBegin(d)
			ended = ended.Add(lead + speech.Length)
			time.Sleep(time.Until(ended) - time.Second)
			d.Send(soundFlag(state.Speaking, false))
			return ended
		}
		soundAwaitFirstEnd(t, events, turn())
		soundAwaitFirstEnd(t, events, turn())
		soundAwaitEnd(t, events, turn(), "silence")
		assert.True(t, call.Playing())
	})
}

func TestSoundServerDiesMidReplyAndComesBack(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		speech, d := testbed.Speech(t, soundReply), soundDaemon(t, server, "")
		events := d.Watch()
		play := func() *testbed.SoundPlayer { return server.Play(speech.Path) }
		soundBegin(d)
		play()
		soundAwaitMonitor(d, playback.Pulse, true, 1)
		server.Kill()
		soundAwaitMonitor(d, playback.Pulse, false, 0)
		d.Send(soundFlag(state.Speaking, false))
		events.Await("speaking_ended")

		server.Restart()
		soundAwaitEnd(t, events, soundTurn(d, speech.Length, play), "stream")
		assert.Empty(t, d.Status().Problems)
	})
}

func TestSoundServerFreezesMidReply(t *testing.T) {
	server := testbed.StartPulseAudio(t)
	d := soundDaemon(t, server, "")
	soundBegin(d)
	server.Play(testbed.Speech(t, soundReply).Path)
	soundAwaitMonitor(d, playback.Pulse, true, 1)
	server.Signal(syscall.SIGSTOP)
	d.AwaitProblem("sound_server_frozen")
	d.Send(soundFlag(state.Speaking, false))
	d.AwaitState(state.Idle)
	d.Stop()
}

func TestSoundIsNotRecordedWhileIdleOrListening(t *testing.T) {
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		d := soundDaemon(t, server, "")
		server.Play(testbed.Tone(t, time.Minute).Path)
		soundAwaitMonitor(d, playback.Pulse, true, 1)
		assert.Zero(t, server.Recorders())
		d.Send(soundFlag(state.Listening, true))
		assert.Zero(t, server.Recorders())

		d.Send(soundFlag(state.Listening, false), soundFlag(state.Thinking, true))
		testbed.Until(t, func() bool { return server.Recorders() > 0 }, func() string { return "for a recorder" })
		d.Send(soundFlag(state.Thinking, false))
		testbed.Until(t, func() bool { return server.Recorders() == 0 }, func() string { return "for the recorders to go" })
	})
}

func TestSoundCardDrains(t *testing.T) {
	const device = "card0/pcm0p"
	cards := testbed.NewSoundCards(t)
	cards.Close(device)
	d := testbed.StartDaemon(t, fmt.Sprintf("playback: {alsa: {proc: %q}}", cards.Proc))
	events := d.Watch()
	soundBegin(d)
	cards.Set(device, "RUNNING", 0)
	soundAwaitMonitor(d, playback.ALSA, true, 1)
	time.Sleep(time.Second)
	d.Send(soundFlag(state.Speaking, false))
	cards.Set(device, "DRAINING", 1)
	time.Sleep(time.Second)
	cards.Close(device)
	soundAwaitEnd(t, events, time.Now(), "stream")
}
