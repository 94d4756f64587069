package bench

import (
	"slices"
	"time"

	"agentd/engine"
	"agentd/playback"
	"agentd/state"
)

// MonitorKind is a way in which levels reach the daemon.
type MonitorKind string

// The kinds of monitor.
const (
	// Pulse sends levels just after they play, and only while the daemon expects sound.
	Pulse MonitorKind = "pulse"
	// Tap sends levels just after they play, all the time.
	Tap MonitorKind = "tap"
	// Timed is the ALSA plugin or a client. It sends levels as the app writes them, with their play time.
	Timed MonitorKind = "timed"
)

// The ALSA plugin and the clients do this.
const (
	// timedHistory is how much of the past is sent when the daemon starts to expect sound.
	timedHistory = 6 * time.Second
	// timedSilence is how much digital silence is sent after a sound.
	timedSilence = 3 * time.Second
)

// levelMonitor is how one device's levels are batched and delayed.
type levelMonitor struct {
	Kind MonitorKind
	// Batch is the frames in one observation.
	Batch int
	// Buffer is how much the app keeps queued, if Timed.
	Buffer time.Duration
	Jitter time.Duration
}

func drawMonitor(r random, kind MonitorKind) levelMonitor {
	m := levelMonitor{Kind: kind, Batch: 2, Jitter: r.ms(1, 10)}
	switch kind {
	case Pulse:
		m.Batch = pick(r, 3, 3, 3, 2) // it sends pairs beside a low-latency player
	case Timed:
		m.Batch = 1 + r.IntN(10)
		m.Buffer = length(m.Batch) + r.ms(20, 100)
	}
	return m
}

// delay is the delivery jitter of what is sent at a frame. It is a hash, so that the timer gets the same one as agentd.
func (m levelMonitor) delay(frame int) time.Duration {
	const goldenRatio = 0x9E3779B97F4A7C15
	return scale(m.Jitter, float64(uint64(frame)*goldenRatio>>48)/(1<<16))
}

// heard is when a batch or a stream that ends at a frame is known to have played.
func (m levelMonitor) heard(frame int) time.Duration { return length(frame) + m.delay(frame) }

// batchEnd is where the batch that holds a frame ends.
func (m levelMonitor) batchEnd(frame int) int { return (frame/m.Batch + 1) * m.Batch }

func (m levelMonitor) source() (playback.Monitor, engine.Origin) {
	if m.Kind == Pulse {
		return playback.Pulse, engine.Origin{Name: "pulse", Monitor: true}
	}
	return playback.Tap, engine.Origin{Client: 2, Monitor: m.Kind == Timed}
}

// feed is a stretch of one stream, which it turns into observations one at a time.
type feed struct {
	levelMonitor
	interval
	stream        uint32
	levels        clip
	opens, closes bool
	// speed is how many times faster than real time the app can write.
	speed float64

	// at is when the next observation arrives, or state.Never.
	at time.Duration
	// The frames up to written have been played or queued, and those up to sent have been reported or left out.
	written, sent, lastSound int
}

// feeds lists the session's streams.
func (s *session) feeds() (feeds []*feed) {
	add := func(levels clip, frames interval, opens, closes bool) {
		f := &feed{levelMonitor: s.Monitor, interval: frames, levels: levels, opens: opens, closes: closes, speed: s.Server.Speed}
		f.written, f.sent, f.lastSound = frames.start, frames.start, frames.start
		if s.Monitor.Kind == Pulse {
			f.stream = uint32(len(feeds))
		}
		f.schedule()
		feeds = append(feeds, f)
	}
	whole := interval{0, len(s.speaker)}
	if s.Player != stopsWriting && s.turns[0].streams == nil {
		add(s.speaker, whole, true, false)
	}
	if s.Background == otherMusic {
		add(s.otherStream, whole, true, false)
	}
	for i, t := range s.turns {
		if s.Player == stopsWriting {
			add(s.speaker, t.audio, i == 0, false)
		}
		for _, stream := range t.streams {
			add(s.speaker, stream, true, true)
		}
		if s.Background == askedMusic {
			add(s.otherStream, interval{t.audio.start - frames(s.ms(0, 200)), frames(t.over)}, true, true)
		}
	}
	return feeds
}

// sendTime is when the batch that ends at a frame leaves the monitor.
func (f *feed) sendTime(end int) time.Duration {
	if f.Kind != Timed {
		return length(end)
	}
	generated := length(f.start) + scale(length(max(0, end-f.start-f.Batch)), 1/f.speed)
	return max(generated, length(end)-f.Buffer)
}

func (f *feed) schedule() {
	switch end := min(f.batchEnd(f.written), f.end); {
	case f.opens:
		f.at = f.heard(f.start)
	case f.written < f.end:
		f.at = max(f.at, f.sendTime(end)+f.delay(end))
	case f.closes:
		f.at = max(f.at, f.heard(f.end))
	default:
		f.at = state.Never
	}
}

// next is the observation that arrives at f.at, unless the monitor keeps it back.
func (f *feed) next(expectsSound bool) (o playback.Observation, ok bool) {
	defer f.schedule()
	o.Monitor, _ = f.source()
	o.Stream = f.stream
	switch {
	case f.opens:
		o.Sign, o.Timed, f.opens = playback.Opened, f.Kind == Timed, false
		return o, true
	case f.written == f.end:
		o.Sign, f.closes = playback.Closed, false
		return o, true
	}
	from := f.written
	f.written = min(f.batchEnd(from), f.end)
	if f.Kind == Timed {
		if slices.Max(f.levels[from:f.written]) > 0 {
			f.lastSound = f.written
		}
		if !expectsSound || length(f.written-f.lastSound) > timedSilence {
			return o, false
		}
		from = max(f.sent, frames(f.at-timedHistory))
		o.Timed, o.Ahead = true, (length(f.written) - f.sendTime(f.written)).Truncate(time.Millisecond)
	} else if f.Kind == Pulse && !expectsSound {
		return o, false
	}
	o.Sign, o.Peaks, f.sent = playback.Levels, slices.Clone(f.levels[from:f.written]), f.written
	return o, true
}
