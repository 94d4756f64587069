package led

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"agentd/internal/backoff"
	"agentd/internal/health"
	"agentd/internal/wake"
	"agentd/led/render"
	"agentd/protocol"
)

const (
	// maxFrames is the most that any one second holds, a burst included.
	maxFrames = 60
	// burst is how many changes of scene may be written ahead of the steady rate, and how many may wait.
	burst = 8
	// frameCost is the time that each write uses up, which sets that rate.
	frameCost = time.Second / (maxFrames - burst - 1)

	closeTimeout = 500 * time.Millisecond
	// hungAfter is how long a write may take before it is reported.
	hungAfter = 2 * time.Second
)

// output keeps one device showing the latest scene, from a goroutine of its own.
type output struct {
	part   health.Part
	epoch  time.Time
	wake   chan struct{}
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	animator *render.Animator
	latest   Scene
	// pending holds the scenes that have yet to get a frame, oldest first.
	pending []Scene
	// paidUntil is when the writes so far would have ended at the capped rate.
	paidUntil time.Duration
	// writing is when the write now under way began, or render.Never.
	writing time.Duration
	hung    bool
	status  protocol.LEDStatus
}

func startOutput(cfg *Config, open func() (*device, error), part health.Part) *output {
	ctx, cancel := context.WithCancel(context.Background())
	o := &output{
		part: part, epoch: time.Now(), wake: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{}),
		animator: cfg.Animator(), pending: make([]Scene, 0, burst), writing: render.Never,
		status: protocol.LEDStatus{Driver: string(cfg.Driver), Board: cfg.Board, Count: cfg.layout().Count},
	}
	go o.run(ctx, open, make(Frame, o.status.Count))
	return o
}

func (o *output) now() time.Duration { return time.Since(o.epoch) }

// show queues a scene, and reports whether its frame can be written now.
func (o *output) show(scene Scene) (due bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if scene == o.latest {
		return false
	}
	o.latest = scene
	first := len(o.pending) == 0
	o.pending = append(o.pending[:min(len(o.pending), burst-1)], scene)
	if first {
		wake.Signal(o.wake)
	}
	o.noticeHang()
	return first
}

func (o *output) flash() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.animator.Flash(o.now())
	wake.Signal(o.wake)
}

func (o *output) hear(peak float32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.animator.Hear(o.now(), peak)
}

func (o *output) report() protocol.LEDStatus {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.noticeHang()
	return o.status
}

// noticeHang is called by those who come by anyway, which spares every write a timer.
func (o *output) noticeHang() {
	if o.writing != render.Never && !o.hung && o.now()-o.writing > hungAfter {
		o.hung = true
		o.part.Fail(&health.Problem{Code: "hung", Message: "a write to the LEDs has not returned", Fix: "look for the cause in `sudo dmesg`"})
	}
}

func (o *output) close() {
	o.cancel()
	wake.Signal(o.wake)
	select {
	case <-o.done:
	case <-time.After(closeTimeout):
		o.part.Log.Warn("gave up waiting for the LEDs to go dark")
	}
}

// run opens the device and drives it, again and again, until ctx ends. shown is the buffer for the last frame written.
func (o *output) run(ctx context.Context, open func() (*device, error), shown Frame) {
	defer close(o.done)
	retry := backoff.Backoff{Min: 50 * time.Millisecond, Max: 10 * time.Second}
	for {
		device, err := open()
		if err == nil {
			began := o.now()
			err = o.drive(ctx, device, shown)
			device.close()
			if o.now()-began > retry.Max {
				retry.Reset()
			}
		}
		if err != nil {
			o.part.Fail(err)
		}
		if ctx.Err() != nil {
			return
		}
		// If ctx ends during the wait, one more round darkens LEDs that a failed write left lit.
		retry.Wait(ctx)
		o.mu.Lock()
		o.skipToLatest()
		o.mu.Unlock()
	}
}

// drive writes a dark frame, then every frame that differs from the last, then a dark frame when ctx ends.
func (o *output) drive(ctx context.Context, device *device, shown Frame) error {
	o.mu.Lock()
	o.animator.SetDim(device.dim)
	o.mu.Unlock()
	clear(shown)
	if err := o.write(device, shown); err != nil {
		return err
	}
	o.part.OK()

	timer := time.NewTimer(render.Never)
	defer timer.Stop()
	for ctx.Err() == nil {
		changed, wait := o.next(shown)
		if changed {
			if err := o.write(device, shown); err != nil {
				return err
			}
		}
		switch wait {
		case 0:
		case render.Never:
			<-o.wake
		default:
			timer.Reset(wait)
			select {
			case <-o.wake:
				timer.Stop()
			case <-timer.C:
			}
		}
	}
	if !shown.Lit() {
		return nil
	}
	clear(shown)
	return o.write(device, shown)
}

// next draws into shown if a frame is due. It returns whether shown has changed, and how long until the next frame.
func (o *output) next(shown Frame) (changed bool, wait time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := o.now()
	debt := o.paidUntil - now
	if debt > (burst-1)*frameCost {
		// A flood: at most one frame is allowed, so only the latest scene matters.
		o.skipToLatest()
	}
	switch {
	case len(o.pending) > 0 && debt > burst*frameCost:
		return false, debt - burst*frameCost
	case len(o.pending) > 0:
		o.animator.Show(now, o.pending[0])
		o.pending = slices.Delete(o.pending, 0, 1)
	case debt > 0:
		return false, debt
	}
	frame, wait := o.animator.Draw(now)
	if changed = !slices.Equal(frame, shown); changed {
		copy(shown, frame)
		o.paidUntil = max(o.paidUntil, now) + frameCost
	}
	if len(o.pending) > 0 {
		wait = 0
	}
	return changed, wait
}

func (o *output) skipToLatest() {
	o.pending = slices.Delete(o.pending, 0, max(0, len(o.pending)-1))
}

func (o *output) write(device *device, frame Frame) error {
	o.mu.Lock()
	o.writing = o.now()
	o.mu.Unlock()

	err := device.Write(frame)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.writing = render.Never
	if err != nil {
		o.status.FailedWrites++
		return writeFailed(err)
	}
	o.status.Frames++
	if o.hung {
		o.hung = false
		o.part.OK()
	}
	return nil
}

func writeFailed(cause error) error {
	return &health.Problem{Code: "write_failed", Message: fmt.Sprintf("cannot write to the LEDs: %v", cause), Fix: "agentd doctor"}
}
