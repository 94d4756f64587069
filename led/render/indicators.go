package render

import (
	"time"

	"agentd/state"
)

const (
	// VolumeTime is how long the volume shows after a change, or a request for one.
	VolumeTime = 1500 * time.Millisecond
	// noticeLead is how long a notice with no end and no progress goes ahead of a running timer.
	noticeLead = 10 * time.Second
	// restartGap is the least time between two starts of a pattern.
	// Each pattern starts lit, so a stream of changes would otherwise hold a blinking LED steady, like listening.
	restartGap = time.Second
)

// change is when something last changed, and the same but at most once in a restartGap. The zero value is no change.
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
	// leadUntil is the end of the notice's noticeLead.
	leadUntil time.Duration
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
		// A notice that comes back from under another gets no new lead. To a layer, an end of 0 is no end.
		t.leadUntil = max(now-is.NoticeAge+noticeLead, 1)
	}
	t.known = true
}

// start is when an indicator's pattern starts. Where colour tells it from listening, that can be at every change.
func (a *Animator) start(c change) time.Duration { return choose(a.layout.Glows(), c.at, c.start) }

func (l layer) ranked(priority int, until time.Duration) layer {
	l.priority, l.until = priority, until
	return l
}

// alertPeriod is that of a notice in the colour of listening or muted.
const alertPeriod = 600 * time.Millisecond

func (a *Animator) noticeLayer(arcCount int) layer {
	notice := a.scene.Indicators.Notice
	if notice.ID == "" {
		return layer{}
	}
	l := layer{
		Look: a.theme.notice(notice), when: true, from: a.start(a.times.notice), guarded: true, oneColor: notice.HasColor, allLamps: triple,
		yields: !notice.HasProgress,
	}
	if notice.HasProgress {
		l.arc = shareArc(notice.Progress, arcCount)
		return l
	}
	// An alarm should be able to be red. It may blink all the LEDs fully dark, which listening and muted never do,
	// unless the theme has one of those blink too.
	alert := l.Pattern != Off && (notice.HasColor || l.Pattern == Blink) && peak(l.Color) > 0 && a.reserved.has(colorTint(l.Color))
	if alert && !blinks(&a.theme.Listening) && !blinks(&a.theme.Muted) {
		l.Look, l.guarded = Look{Pattern: Blink, Color: l.Color, Period: alertPeriod}, false
		l.from = a.times.notice.start
	}
	return l
}

func blinks(look *Look) bool { return look.Pattern == Blink || look.Pattern == Keyframes }

// makePlain fits an indicator to LEDs without colour or dimming. There a steady light means listening, so the indicator
// blinks as its allLamps says, or is left out if that is not set.
func (a *Animator) makePlain(l *layer) {
	period := 3 * time.Second
	switch pattern := l.allLamps; {
	case pattern == "":
		l.when = false
	case pattern == a.theme.Listening.Pattern.Switched() || pattern == a.theme.Muted.Pattern.Switched():
		l.allLamps = triple
	case pattern == Blink:
		period = 400 * time.Millisecond
	}
	l.Look, l.arc, l.guarded = Look{Pattern: l.allLamps, Color: l.Color, Period: period}, arc{}, true
}
