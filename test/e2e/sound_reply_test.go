package e2e

import (
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const soundSentence = "It is twelve degrees."

// soundPlayOpen calls begin, plays a clip in a stream that stays open after it, and returns when the sound began.
func soundPlayOpen(t *testing.T, d *testbed.Daemon, server *testbed.SoundServer, clip testbed.SoundClip, begin func()) time.Time {
	padded := clip.Padded(t, 0, time.Minute)
	begin()
	server.Play(padded.Path, "--latency-msec=100")
	soundAwaitMonitor(d, playback.Pulse, true, 1)
	return time.Now()
}

func TestSoundGoesOnWhileTheDaemonIsStopped(t *testing.T) {
	server, speech := testbed.StartPulseAudio(t), testbed.Speech(t, soundReply+" "+soundSentence)
	d := soundDaemon(t, server, "")
	events := d.Watch()
	soundBegin(d)
	player := server.Play(speech.Path)
	soundAwaitMonitor(d, playback.Pulse, true, 1)
	// After the false, only the sound holds the reply.
	time.Sleep(speech.Length - 2500*time.Millisecond)
	d.Send(soundFlag(state.Speaking, false))
	d.Signal(syscall.SIGSTOP)
	time.Sleep(time.Second)
	d.Signal(syscall.SIGCONT)
	require.True(t, player.Playing())
	soundAwaitEnd(t, events, player.Wait(), "stream")
}

func TestSoundOfMusicThatOpensWithTheReplyDoesNotHoldIt(t *testing.T) {
	speech, tune := testbed.Speech(t, "Sure, playing some music for you now."), testbed.Music(t, 30*time.Second)
	testbed.EachSoundServer(t, func(t *testing.T, server *testbed.SoundServer) {
		for _, lead := range []time.Duration{0, 200 * time.Millisecond} {
			d := soundDaemon(t, server, "")
			events := d.Watch()
			var music *testbed.SoundPlayer
			ended := soundTurn(d, speech.Length, func() *testbed.SoundPlayer {
				music = server.Play(tune.Path)
				time.Sleep(lead)
				return server.Play(speech.Path)
			})
			soundAwaitEnd(t, events, ended, "stream")

			d.Send(soundFlag(state.Listening, true))
			assert.Equal(t, state.Listening, d.Status().State.State)
			assert.True(t, music.Playing())
			music.Stop()
			d.Stop()
		}
	})
}

func TestSoundThatPausesForAToolCallShowsThinking(t *testing.T) {
	const toolCall = 3500 * time.Millisecond
	server, sentence := testbed.StartPulseAudio(t), testbed.Speech(t, soundSentence)
	reply := sentence.Then(t, toolCall, sentence)
	d := soundDaemon(t, server, wyomingOnASocket)
	satellite, events := dialAsSatellite(t, d), d.Watch()
	began := soundPlayOpen(t, d, server, reply, func() { satellite.Send("detection", "voice-stopped", "audio-start") })

	paused := events.Await(state.SpeakingEnded)
	assert.Equal(t, state.Thinking, paused.State)
	assert.Equal(t, state.MidTurn, paused.Reason)
	soundEndsAt(t, "speaking again", began.Add(sentence.Length+toolCall), events.Await(state.SpeakingStarted).Received)

	satellite.Send(fmt.Sprintf(`audio-stop {"timestamp":%d}`, (2 * sentence.Length).Milliseconds()))
	time.Sleep(time.Until(began.Add(reply.Length)))
	satellite.Send("played")
	soundAwaitEnd(t, events, began.Add(reply.Length), "player", "silence")
	all := events.Events()
	for _, event := range all[:len(all)-1] {
		assert.NotEqual(t, state.Idle, event.State, event.Type)
	}
}

func TestSoundResumesAfterAnEarlyEnd(t *testing.T) {
	// The pause is long enough to end any reply, and short enough for it to resume.
	const pause = 2600 * time.Millisecond
	sentence := testbed.Speech(t, soundSentence)
	reply := sentence.Then(t, pause, sentence)
	resumes := func(t *testing.T, d *testbed.Daemon, events *testbed.Watcher, began time.Time, monitor playback.Monitor, inPause ...func()) {
		time.Sleep(time.Until(began.Add(sentence.Length - 200*time.Millisecond)))
		d.Send(soundFlag(state.Speaking, false))
		assert.Equal(t, state.Idle, events.Await(state.SpeakingEnded).State)
		for _, do := range inPause {
			do()
		}
		soundEndsAt(t, "speaking again", began.Add(sentence.Length+pause), events.Await(state.SpeakingStarted).Received)
		assert.True(t, events.Await(state.SpeakingEnded).Received.After(began.Add(reply.Length-soundEarly)))
		status := d.Status().Playback
		assert.Equal(t, monitor, status.Monitor)
		assert.Equal(t, 1, status.Resumed)
	}

	// They mostly sleep, so they run together however few cores there are.
	var running sync.WaitGroup
	defer running.Wait()
	run := func(name string, test func(*testing.T)) { running.Go(func() { t.Run(name, test) }) }

	run("agentd monitor", func(t *testing.T) {
		r := startRelayed(t, testbed.StartPulseAudio(t))
		events := r.Watch()
		resumes(t, r.Daemon, events, soundPlayOpen(t, r.Daemon, r.server, reply, func() { soundBegin(r.Daemon) }), playback.Pulse)
		r.awaitRecording(false)
	})
	run("the daemon's own pulse monitor", func(t *testing.T) {
		server := testbed.StartPulseAudio(t)
		d := soundDaemon(t, server, "")
		events := d.Watch()
		resumes(t, d, events, soundPlayOpen(t, d, server, reply, func() { soundBegin(d) }), playback.Pulse)
		testbed.Until(t, func() bool { return server.Recorders() == 0 }, func() string { return "for the recorders to go" })
	})
	run("doctor and a reload in the pause", func(t *testing.T) {
		server := testbed.StartPulseAudio(t)
		d := soundDaemon(t, server, "")
		events := d.Watch()
		resumes(t, d, events, soundPlayOpen(t, d, server, reply, func() { soundBegin(d) }), playback.Pulse, func() {
			assert.Regexp(t, `ok +playback +can hear through pulse`, d.Run("doctor").Stdout)
			reloadWith(d, "playback: {alsa: {proc: $DIR}, pulse: {application: other}}")
		})
		d.AwaitStatus(func(s protocol.Status) bool { return s.Playback.Of(playback.Pulse).Streams == 0 })
	})
	run("the ALSA plugin", func(t *testing.T) {
		d := testbed.StartDaemon(t, "playback: {monitor: tap}")
		events, alsa := d.Watch(), testbed.NewPulseALSA(t, d.Socket, testbed.StartPulseAudio(t))
		app := alsa.StartApp(pluginOpen + "hold mark=began play=" + reply.Raw(t) + " hold")
		soundAwaitMonitor(d, playback.Tap, true, 0)
		soundBegin(d)
		app.Next()
		began, queued := app.Mark("began")
		resumes(t, d, events, began.Add(queued), playback.Tap)
	})
}

func TestSoundOfAKnownLengthEndsByIt(t *testing.T) {
	server, speech := testbed.StartPulseAudio(t), testbed.Speech(t, soundReply)
	d := soundDaemon(t, server, "")
	events := d.Watch()
	began := soundPlayOpen(t, d, server, speech, func() { soundBegin(d) })
	d.Send(fmt.Sprintf(`{"event_type":"state.speaking","payload":{"value":false,"audio_ms":%d}}`, speech.Length.Milliseconds()))
	soundAwaitEnd(t, events, began.Add(speech.Length), "silence")
	assert.Contains(t, d.Run("status").Stdout, "last end  by silence (exact_length)")
}
