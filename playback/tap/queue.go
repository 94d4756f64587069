package tap

import (
	"slices"
	"time"

	"agentd/playback"
)

const (
	// frameTime is a thousandth short, so that a card whose clock runs fast builds up no lag.
	frameTime = playback.FrameLength * 999 / 1000
	// maxBuffer is the largest device buffer allowed for. ALSA's file plugin keeps one buffer of sound back,
	// and so writes nothing while the device drains. A longer wait for PCM means that the stream has stopped.
	maxBuffer = time.Second
	// maxFrames bounds the levels that wait to be heard: ten minutes.
	maxFrames = 60_000

	// maxEarly is the most by which a paced writer's levels are sent ahead of their time, to save waking again for them.
	maxEarly = 40 * time.Millisecond

	batchFrames = 2
	// idleBatchFrames keeps a stream that plays silence for months from waking the daemon.
	idleBatchFrames = 500
)

// queue says when each level is heard. PCM that comes in real time passes straight through, and PCM that comes
// faster waits its turn. It has no clock of its own.
type queue struct {
	peaks []float32
	// head is when the first of peaks starts to play.
	head time.Time
	// began is when the tap started, and arrived when PCM last came.
	began, arrived time.Time
	playing        bool
	// paced is whether the writer keeps time with a device, since it has let the queue run dry and then gone on.
	paced bool
	// live is whether the last write was paced, and all that it brought is nearly due.
	live  bool
	ended bool
	quiet quietCounter
}

// batch is what to report now.
type batch struct {
	peaks []float32
	// stopped means that nothing is playing, and ended that nothing will.
	stopped, ended bool
	// wait is how long until more is due, unless stopped.
	wait time.Duration
}

func span(frames int) time.Duration { return time.Duration(frames) * frameTime }

// backlog is how long the sound that has come will go on.
func (q *queue) backlog(now time.Time) time.Duration { return q.head.Add(span(len(q.peaks))).Sub(now) }

func (q *queue) add(now time.Time, peaks []float32) {
	if len(peaks) == 0 {
		return
	}
	backlog := q.backlog(now)
	switch {
	case !q.playing:
		q.head, q.playing, q.paced, q.quiet = now, true, false, quietCounter{}
	case backlog > maxBuffer:
		q.paced = false
	case backlog < -maxBuffer:
		q.head = q.head.Add(-backlog - maxBuffer)
	case backlog < 2*frameTime && now.Sub(q.arrived) > frameTime/2:
		q.paced = true
	}
	q.arrived = now
	q.quiet.add(peaks)
	q.peaks = append(q.peaks, peaks...)
	q.drop(len(q.peaks) - maxFrames)
	q.live = q.paced && q.backlog(now) <= maxEarly
}

func (q *queue) drop(frames int) {
	if frames > 0 {
		q.peaks, q.head = q.peaks[frames:], q.head.Add(span(frames))
	}
}

// end notes that no more PCM will come. The file plugin writes its last buffer when the device has already played
// it, or thrown it away, and the player cannot close the device until the tap exits. So that is not waited for.
func (q *queue) end(now time.Time) {
	q.ended = true
	backlog := q.backlog(now)
	// A sound shorter than the buffer comes all at once, as long after the start as it took to play.
	played := now.Sub(q.began)*5/4 >= backlog
	if backlog <= maxBuffer && (q.paced || played) {
		q.head = now.Add(-span(len(q.peaks)))
	}
}

// idle reports whether the stream is steadily quiet, and has been for long enough that no reply depends on its timing.
func (q *queue) idle() bool { return q.quiet.frames-len(q.peaks) >= idleAfterFrames && !q.ended }

func (q *queue) take(now time.Time) (b batch) {
	size := batchFrames
	if q.idle() {
		size = idleBatchFrames
		// Silence needs no timing, so any lag from a slow start is shed here.
		if backlog := q.backlog(now); backlog > 0 && backlog <= 2*maxBuffer {
			q.head = q.head.Add(-backlog)
		}
	}
	due := int(min(now.Sub(q.head), span(len(q.peaks))) / frameTime)
	if q.live {
		due = len(q.peaks)
	}
	dry := now.Sub(q.arrived) >= maxBuffer && q.backlog(now) <= 0
	if due >= size || due == len(q.peaks) && (dry || q.ended) {
		b.peaks = slices.Clone(q.peaks[max(0, due-playback.MaxLinePeaks):due])
		q.drop(due)
	}
	switch {
	case len(q.peaks) == 0 && (dry || q.ended):
		q.playing, b.stopped, b.ended = false, true, q.ended
	case len(q.peaks) >= size:
		b.wait = q.head.Add(span(size)).Sub(now)
	case q.ended:
		b.wait = q.backlog(now)
	default:
		b.wait = max(q.backlog(now), q.arrived.Add(maxBuffer).Sub(now))
	}
	return b
}
