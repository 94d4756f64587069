package bench

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"agentd/playback"
)

const (
	frame = playback.FrameLength
	// serverStarts is when in each turn the server starts speaking.
	serverStarts = 2 * time.Second
	// afterReply is how long each turn goes on after its audio.
	afterReply = 4 * time.Second
	// quietGain is -30 dB.
	quietGain = 0.0316
)

// line is a socket line and when it arrives.
type line struct {
	at   time.Duration
	text string
}

// turn is one modelled reply. Its times count from its own start.
type turn struct {
	// speaker is what the device plays, of which the reply is the frames from audioStart to audioEnd.
	speaker              clip
	audioStart, audioEnd time.Duration
	lines                []line
	falseAt              time.Duration
	// trueEnd is the end of the last frame above -50 dBFS, before any gain or noise.
	trueEnd time.Duration
	// due is the moment that lateness counts from: trueEnd, or else when the scenario's evidence came.
	due time.Duration
}

// model draws turns.
type model struct {
	*rand.Rand
	Scenario
	noise clip // peaks of real noise, to draw from
}

func newModel(scenario Scenario, seed uint64) model {
	m := model{Rand: rand.New(rand.NewPCG(seed, 0)), Scenario: scenario, noise: make(clip, 1<<14)}
	const samplesInFrame, rms = 160, 0.001
	for i := range m.noise {
		for range samplesInFrame {
			m.noise[i] = max(m.noise[i], float32(math.Abs(m.NormFloat64()*rms)))
		}
	}
	return m
}

func (m model) between(lowMS, highMS int) time.Duration {
	return time.Duration(lowMS+m.IntN(highMS-lowMS+1)) * time.Millisecond
}

func (m model) delivery() time.Duration { return m.between(30, 120) }

func silence(length time.Duration) clip { return make(clip, length/frame) }

func length(frames int) time.Duration { return time.Duration(frames) * frame }

// reply is the audio as the server made it.
func (m model) reply(voice Voice) clip {
	var audio clip
	add := func(from []clip) {
		if len(audio) > 0 {
			audio = append(audio, silence(m.between(150, 600))...)
		}
		c := from[m.IntN(len(from))]
		if !m.trailing {
			audio = append(audio, c...)
			return
		}
		_, end := c.span()
		audio = append(audio, c[:end]...)
		for range m.between(300, 500) / frame {
			audio = append(audio, m.noise[m.IntN(len(m.noise))]/8)
		}
	}
	for range 1 + m.IntN(3) {
		add(voice.clips)
	}
	if m.closer {
		add(voice.closers())
	}
	return audio
}

// turn draws a turn that begins at the given time on the server's clock.
func (m model) turn(voice Voice, clock time.Duration) turn {
	audio := m.reply(voice)
	serverLength := length(len(audio)) + time.Duration(m.NormFloat64()*float64(60*time.Millisecond))
	if m.Float64() < 0.15 {
		serverLength -= time.Duration(m.Float64() * 0.1 * float64(serverLength))
	}
	if m.IntN(4) == 0 {
		audio = slices.Insert(audio, m.IntN(len(audio)), silence(m.between(100, 500))...)
	}
	wait := silence(serverStarts + m.between(150, 1200))
	t := turn{speaker: append(wait, audio...), audioStart: length(len(wait))}

	stamp := func(at time.Duration) int64 { return (clock + at).Milliseconds() + 1_700_000_000_000 }
	flag := func(name string, on bool, at time.Duration) time.Duration {
		arrives := at + m.delivery()
		t.lines = append(t.lines, line{arrives, fmt.Sprintf(`{"event_type":"state.%s","payload":{"value":%t,"timestamp":%d}}`, name, on, stamp(at))})
		return arrives
	}
	serverStops := serverStarts + max(0, serverLength)
	if m.bargeIn {
		// The app flushes its player within 150 ms of hearing of the barge-in.
		start, _ := audio.span()
		earliest := t.audioStart + length(start+1)
		serverStops = earliest + time.Duration(m.Float64()*float64(max(0, serverStops-earliest)))
		t.due = serverStops + m.delivery()
		t.lines = append(t.lines, line{t.due, fmt.Sprintf(`{"object":"message.interrupt","send_ts":%d}`, stamp(serverStops))})
		t.speaker = t.speaker[:min(len(t.speaker), int((t.due+m.between(0, 150))/frame))]
	}
	flag("listening", false, serverStarts/2)
	flag("thinking", true, serverStarts/2)
	flag("thinking", false, serverStarts)
	flag("speaking", true, serverStarts)
	t.falseAt = flag("speaking", false, serverStops)
	flag("listening", true, serverStops)

	_, end := t.speaker.span()
	t.trueEnd, t.audioEnd = length(end), length(len(t.speaker))
	t.due = max(t.due, t.trueEnd)
	switch {
	case m.closes:
		t.due = max(t.audioEnd, t.falseAt)
	case m.reports:
		t.due = t.audioEnd
		t.lines = append(t.lines, line{t.audioStart, `{"event_type":"playback.started"}`}, line{t.audioEnd, `{"event_type":"playback.finished"}`})
	}
	slices.SortStableFunc(t.lines, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	t.speaker = append(t.speaker, silence(afterReply)...)
	m.degrade(t.speaker)
	return t
}

// degrade applies the scenario's gain and noise, and rounds to 16 bits.
func (m model) degrade(speaker clip) {
	for i, peak := range speaker {
		level := float64(peak)
		if m.quiet {
			level *= quietGain
		}
		if m.noisy {
			level = math.Hypot(level, float64(m.noise[m.IntN(len(m.noise))]))
		}
		speaker[i] = float32(math.Round(level*(1<<15)) / (1 << 15))
	}
}
