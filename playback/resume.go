package playback

import (
	"time"

	"agentd/state"
)

// resumes reports whether the reply's voice has come back since speaking ended.
func (r *reply) resumes(now time.Duration, h *heard) bool {
	if h.rank <= talk || r.NextTurn || h.lastSound() <= r.stoppedAt || h.last().from > now || h.last().from < r.verdict.LastSound {
		return false
	}
	s := h.last()
	if r.verdict.LastSound == 0 || !r.Done || r.verdict.Hearing == state.Paused { // More sound was due.
		return s.kind() == speech || !s.overMusic && (h.rank != voice || s.to-s.from >= shortestPause)
	}
	return h.rank == openStream || s.kind() == speech && s.to-s.from >= shortestPause && s.peak > h.segments[0].peak*dipDepth
}

// stayStopped keeps a reply that has stopped open for as long as it could resume.
func (r *reply) stayStopped(now time.Duration, h *heard) state.Verdict {
	v := r.verdict
	v.Recheck = state.Never
	if v.Hearing == state.Paused && r.Done { // The rest of the audio takes as long to reach the speaker as the first did.
		v.Recheck = r.DoneAt + min(r.delay+earlyStart, longPause)
	}
	young := h.rank > talk && h.lastSound() > r.stoppedAt && now < h.last().from+2*shortestPause
	if young { // It is too soon to tell whether this is the voice.
		v.Recheck = max(now+tick, h.last().from)
		return v
	}
	if v.Hearing == state.Paused && (r.Answered || r.Interrupted || now >= v.Recheck) {
		v.Hearing = state.Stopped
	}
	if v.Hearing == state.Stopped && (r.Done || r.Answered) {
		if v.Recheck = max(r.stoppedAt, r.DoneAt) + resumeWindow; v.LastSound == 0 {
			v.Recheck = max(v.Recheck, r.BeganAt+unheardLimit)
		}
	}
	if now >= v.Recheck || r.NextTurn {
		v.Hearing = state.Over
	}
	return v
}
