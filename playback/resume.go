package playback

import (
	"slices"
	"time"

	"agentd/state"
)

// resumes reports whether the reply's voice has come back since speaking ended.
func (r *reply) resumes(now time.Duration, h *heard) bool {
	if h.rank <= earlierSpeech || h.lastSound() <= r.stoppedAt || h.last().from > now {
		return false
	}
	s := h.last()
	known := s.to-s.from >= shortestPause
	switch {
	case h.rank != voice: // A reply of tones may go on after a pause, and a stream without levels may open again.
		return h.rank == openStream || known && r.verdict.Hearing == state.Paused
	case !known || s.peak <= h.segments[0].peak*farBelow:
		return false
	case r.verdict.Hearing == state.Paused:
		return true
	}
	exact := isExact(r.verdict.Reason)
	brisk := 2*(s.to-s.from) <= time.Duration(s.syllables)*slowestSyllable
	return !exact && (s.swelled || brisk) || brisk && s.syllables > 1
}

// opensSilent reports whether a stream without levels is one that another monitor also follows, and hears nothing on.
// The two open together when an app plays to the card through the tap.
func (d *Detector) opensSilent(h *heard) bool {
	if h.rank != openStream || h.stream.closed() {
		return false
	}
	sameSound := func(s *stream) bool {
		return !s.closed() && s.hasLevels() && (s.openedAt-h.stream.openedAt).Abs() <= earlyStart
	}
	return slices.ContainsFunc(d.monitors[:], func(m monitorState) bool { return d.uses(m.monitor) && slices.ContainsFunc(m.streams, sameSound) })
}

// stayStopped keeps a reply that has stopped open for as long as it could resume.
func (r *reply) stayStopped(now time.Duration, h *heard) state.Verdict {
	v := r.verdict
	v.Recheck = state.Never
	if v.Hearing == state.Paused && r.Done { // The rest of the audio takes as long to reach the speaker as the first did.
		v.Recheck = r.DoneAt + min(r.delay+earlyStart, longPause)
	}
	justBegun := h.rank > earlierSpeech && h.newest().to > r.stoppedAt && now < h.newest().from+briefGap
	if v.Hearing == state.Paused && (r.ListenedAt != 0 || r.Interrupted || r.Abandoned || now >= v.Recheck) && !justBegun {
		v.Hearing = state.Stopped
	}
	switch {
	case v.LastSound == 0: // Its sound may only be late.
		v.Recheck = max(r.stoppedAt+resumeWindow, r.BeganAt+startLimit)
	case v.Hearing == state.Stopped && (r.Done || r.ListenedAt != 0):
		v.Recheck = max(r.stoppedAt, r.DoneAt) + resumeWindow
	}
	if v.Hearing == state.Stopped && now >= v.Recheck || r.NextTurn && v.LastSound != 0 {
		v.Hearing = state.Over
	} else if justBegun {
		v.Recheck = max(now+tick, h.newest().from)
	}
	return v
}
