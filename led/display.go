package led

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"agentd/internal/health"
	"agentd/internal/rawio"
	"agentd/internal/retry"
	"agentd/internal/wake"
	"agentd/led/render"
	"agentd/protocol"
	"agentd/protocol/problem"
)

type (
	// Scene is what to show. Its Light must be set: the zero value has brightness 0.
	Scene = render.Scene
	// Frame is one Pixel for each LED.
	Frame = render.Frame
	// Pixel is the light that one LED gives, after gamma correction.
	Pixel = render.Pixel
)

// Strip is anything that shows frames. It must not keep the frame after Write returns.
type Strip interface {
	Write(Frame) error
}

const (
	// maxFrames is the most that any one second holds, a burst included.
	maxFrames = 60
	// burst is how many changes of scene may be written ahead of the steady rate, and how many may wait.
	burst = 8
	// frameInterval is the time between writes at the steady rate.
	frameInterval = time.Second / (maxFrames - burst - 1)
	// hungAfter is how long a write may take before it is reported.
	hungAfter = 2 * time.Second
	// trustAfter is how long a silent device that has failed must go without failing again to count as working.
	trustAfter = 10 * time.Second
)

// Display keeps LEDs showing the latest scene. It is a retry.Task. Its other methods never wait for the LEDs,
// and may be called from any goroutine, also before Run.
type Display struct {
	health health.Part
	// open is nil if there are no LEDs.
	open  func() (*device, error)
	epoch time.Time
	wake  chan struct{}
	// Run takes from handOver only while it is idle, and answers on handedOver at once.
	handOver, handedOver chan struct{}
	// layout is that of the Config, which the open LEDs may correct.
	layout render.Layout
	// shown is the last frame written, and shownAt is when. Only Run uses them.
	shown   Frame
	shownAt time.Duration
	// doubted is set from a silent device's failure until it is trusted again. Only Run uses it.
	doubted bool

	mu sync.Mutex
	// animator is nil without a valid Config that has LEDs.
	animator *render.Animator
	latest   Scene
	// pending holds the scenes that have yet to get a frame, oldest first.
	pending []timedScene
	// nextSlot is when the next write is due at the steady rate. A burst moves it into the future.
	nextSlot time.Duration
	// writingSince is when the write now under way began, or render.Never.
	writingSince time.Duration
	hung         bool
	status       protocol.LEDStatus
}

// timedScene keeps the moment of a Show, since a timer runs on while its scene waits for LEDs that have failed.
type timedScene struct {
	Scene
	at time.Duration
}

// New returns the display for cfg's LEDs, which reports to part.
func New(cfg Config, part health.Part) *Display { return newDisplay(cfg, realHost().open, part) }

// NewOn returns a display that draws on strip instead, in cfg's theme, whether or not cfg's LEDs exist.
// The strip has as many pixels as cfg's count, or 12 if it has none.
func NewOn(cfg Config, strip Strip, part health.Part) *Display {
	view := Config{Driver: "terminal"}
	if cfg.Validate() == nil {
		view.Theme, view.TimerArc, view.Count = cfg.Theme, cfg.TimerArc, cfg.Count
	}
	return newDisplay(view, func(*Config) (*device, error) { return &device{Strip: strip, dim: true}, nil }, part)
}

func newDisplay(cfg Config, open func(*Config) (*device, error), part health.Part) *Display {
	d := &Display{
		health: part, epoch: time.Now(), wake: make(chan struct{}, 1), handOver: make(chan struct{}), handedOver: make(chan struct{}),
		pending: make([]timedScene, 0, burst), writingSince: render.Never, status: protocol.LEDStatus{Driver: string(None)},
	}
	if err := cfg.Validate(); err != nil {
		d.open = func() (*device, error) { return nil, err }
	} else if cfg.enabled() {
		d.open = func() (*device, error) { return open(&cfg) }
		d.animator, d.layout = cfg.Animator(), cfg.layout()
		d.shown = make(Frame, d.layout.Count)
		d.status = protocol.LEDStatus{Driver: string(cfg.Driver), Board: cfg.Board, Count: len(d.shown)}
	}
	return d
}

// Show changes the scene. Its first frame is written at once.
func (d *Display) Show(scene Scene) {
	if !d.enqueue(scene) {
		return
	}
	// If Run is idle, it goes first, so that on one processor the frame does not wait for the rest of the caller's work.
	// It answers before it touches the LEDs, so they cannot hold the caller up.
	select {
	case d.handOver <- struct{}{}:
		<-d.handedOver
	default:
		wake.Signal(d.wake)
	}
}

// enqueue reports whether the scene is the only one that waits for a frame.
func (d *Display) enqueue(scene Scene) (first bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if scene == d.latest {
		return false
	}
	d.latest = scene
	d.pending = append(d.pending[:min(len(d.pending), burst-1)], timedScene{scene, d.now()})
	d.reportHang()
	return len(d.pending) == 1
}

// Flash shows an error for a moment.
func (d *Display) Flash() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.animator != nil {
		d.animator.Flash(d.now())
		wake.Signal(d.wake)
	}
}

// Level takes the peak of the reply's latest audio, from 0 to 1, at any gain.
func (d *Display) Level(peak float32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.animator != nil && d.animator.Hear(d.now(), peak) {
		wake.Signal(d.wake)
	}
}

// Status describes the LEDs, and counts their writes.
func (d *Display) Status() protocol.LEDStatus {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reportHang()
	return d.status
}

// reportHang is called from Show and Status, to avoid a timer for each write.
func (d *Display) reportHang() {
	if d.writingSince != render.Never && !d.hung && d.now()-d.writingSince > hungAfter {
		d.hung = true
		d.health.Fail(problem.LEDWriteHung)
	}
}

// Policy retries soon, since the LEDs show nothing in between.
func (d *Display) Policy() retry.Policy {
	return retry.Policy{Min: 50 * time.Millisecond, Max: 10 * time.Second}
}

// Run opens the LEDs and drives them until ctx ends, a write fails or they are lost. It leaves them dark, if they take a write.
func (d *Display) Run(ctx context.Context) error {
	if d.open == nil {
		<-ctx.Done()
		return nil
	}
	d.mu.Lock()
	d.skipToLatest()
	d.mu.Unlock()
	device, err := d.openDark()
	if absent, ok := errors.AsType[unplugged](err); ok {
		d.health.Fail(err)
		if absent.await(ctx) == nil {
			return nil
		}
	}
	if err != nil {
		return err
	}
	if !d.doubted {
		d.health.OK()
	}
	err = d.animate(ctx, device)
	device.close()
	if err != nil {
		d.doubted = device.silent
		// The failed write may have left LEDs lit, and this may be the last attempt.
		if device, err := d.openDark(); err == nil {
			device.close()
		}
	}
	return err
}

func (d *Display) openDark() (*device, error) {
	device, err := d.open()
	if err != nil {
		return nil, err
	}
	d.shown = d.shown[:device.fit(d.layout).Count]
	clear(d.shown)
	if err := d.write(device); err != nil {
		device.close()
		return nil, err
	}
	return device, nil
}

// animate writes every frame that differs from the last, and a dark frame when ctx ends.
func (d *Display) animate(ctx context.Context, device *device) error {
	d.mu.Lock()
	d.animator.SetLayout(device.fit(d.layout))
	d.mu.Unlock()
	talker := follower{display: d, device: device}
	defer talker.stop()
	timer := rawio.NewTimer(d.wake)
	defer timer.Close()
	var trusted <-chan time.Time
	if d.doubted {
		trusted = time.After(trustAfter)
	}
	for ctx.Err() == nil {
		changed, wait := d.draw(max(frameInterval, device.interval))
		resting := device.rest != nil && wait == render.Never && !d.shown.Lit()
		if changed || !resting && d.untilRefresh(device) == 0 {
			if err := d.write(device); err != nil {
				return err
			}
		}
		talker.follow(ctx, d.points())
		if wait == wake.Tick {
			// An animation shares its wake-ups with the polls beside it. Waking before the next slot would draw nothing.
			wait = max(wake.UntilTick(), d.untilSlot())
		}
		if resting {
			device.rest()
		} else if wait = min(wait, d.untilRefresh(device)); wait == 0 {
			continue
		}
		timer.Reset(wait)
		select {
		case <-ctx.Done():
		case <-d.handOver:
			d.handedOver <- struct{}{}
		case err := <-device.lost:
			return err
		case <-trusted:
			d.doubted = false
			d.health.OK()
		case <-d.wake:
		}
	}
	if !d.shown.Lit() {
		return nil
	}
	clear(d.shown)
	return d.write(device)
}

func (d *Display) untilSlot() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.nextSlot - d.now()
}

// untilRefresh is how long the device can go without a write, or render.Never.
func (d *Display) untilRefresh(device *device) time.Duration {
	if device.refresh == 0 {
		return render.Never
	}
	return max(0, d.shownAt+device.refresh-d.now())
}

// draw updates shown if a frame is due. It returns whether shown has changed, and how long until the next frame.
func (d *Display) draw(interval time.Duration) (changed bool, wait time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.now()
	ahead := d.nextSlot - now
	if ahead > (burst-1)*interval {
		// In a flood at most one frame is allowed, so only the latest scene matters.
		d.skipToLatest()
	}
	switch {
	case len(d.pending) > 0 && ahead > burst*interval:
		return false, ahead - burst*interval
	case len(d.pending) > 0:
		d.animator.Show(d.pending[0].at, d.pending[0].Scene)
		d.pending = slices.Delete(d.pending, 0, 1)
	case ahead > 0:
		return false, ahead
	}
	frame, wait := d.animator.Draw(now)
	if changed = !slices.Equal(frame, d.shown); changed {
		copy(d.shown, frame)
		d.nextSlot = max(d.nextSlot, now) + interval
	}
	if len(d.pending) > 0 {
		wait = 0
	}
	return changed, wait
}

func (d *Display) skipToLatest() { d.pending = slices.Delete(d.pending, 0, max(0, len(d.pending)-1)) }

// write puts shown on the device. It does not hold the lock meanwhile, since hardware can hang.
func (d *Display) write(device *device) error {
	d.mu.Lock()
	d.shownAt = d.now()
	d.writingSince = d.shownAt
	d.mu.Unlock()

	err := device.show(d.shown)

	d.mu.Lock()
	defer d.mu.Unlock()
	d.writingSince = render.Never
	if err != nil {
		d.status.FailedWrites++
		return err
	}
	d.status.Frames++
	if d.hung {
		d.hung = false
		d.health.OK()
	}
	return nil
}

func (d *Display) now() time.Duration { return time.Since(d.epoch) }
