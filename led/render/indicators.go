package render

import (
	"time"

	"agentd/state"
)

const (
	// VolumeTime is how long the volume shows after it has changed.
	VolumeTime = 1500 * time.Millisecond
	// noticeLead is how long a notice with no end and no progress goes ahead of a running timer.
	noticeLead = 10 * time.Second
	// restartGap is the least time between two starts of a pattern.
	// Each pattern starts lit, so a stream of changes would otherwise hold a blinking LED steady, like listening.
	restartGap = time.Second
)

// change is when something last changed, and when its pattern started. The zero value is no change.
type change struct {
	happened  bool
	at, start time.Duration
}

func (c *change) note(now time.Duration) {
	if !c.happened || now-c.start >= restartGap {
		c.start = now
	}
	c.happened, c.at = true, now
}

// indicatorTimes remembers when the timer, the volume and the notice changed.
type indicatorTimes struct {
	timer, volume, notice change
	// leftAt is the moment at which the timer had its Left.
	leftAt time.Duration
	// known is false until the first scene, whose count of volume changes is history.
	known bool
}

func (t *indicatorTimes) update(now time.Duration, was, is state.Indicators) {
	if is.Timer != was.Timer || is.Version != was.Version {
		t.leftAt = now
	}
	if is.Timers > 0 && (was.Timers == 0 || is.Timer.Ringing != was.Timer.Ringing) {
		t.timer.note(now)
	}
	if t.known && is.VolumeChanges > was.VolumeChanges {
		t.volume.note(now)
	}
	// A notice's pattern goes on while its progress rises and its time runs out.
	was.Notice.Progress, was.Notice.Lasts = is.Notice.Progress, is.Notice.Lasts
	if is.Notice.ID != "" && is.Notice != was.Notice {
		t.notice.note(now)
	}
	t.known = true
}
