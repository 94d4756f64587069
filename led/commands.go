package led

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"agentd/internal/color"
	"agentd/internal/retry"
	"agentd/led/render"
	"agentd/light"
	"agentd/protocol/problem"
	"agentd/state"
)

// Check describes the section, and returns the first thing that would keep the LEDs from working.
// It takes no pin and writes nothing, so it can run beside the daemon.
func Check(cfg Config) (summary string, err error) { return realHost().check(cfg) }

func (h host) check(cfg Config) (summary string, err error) {
	if err := cfg.Validate(); err != nil {
		return "", err
	}
	if check := cfg.Driver.spec().check; check != nil {
		err = check(h, &cfg)
	}
	if cfg.enabled() {
		for _, pin := range cfg.ledPins() {
			err = cmp.Or(err, h.Check(*pin.value))
		}
	}
	return cfg.describe(), problem.FromPins(err)
}

// Off darkens the LEDs, and leaves their pins so that they stay dark. It is for after a crash.
func Off(cfg Config) error { return realHost().off(cfg) }

func (h host) off(cfg Config) error {
	if err := cfg.Validate(); err != nil {
		return err
	}
	mute, _ := cfg.MuteLED()
	return errors.Join(h.darken(mute), h.darken(cfg))
}

func (h host) darken(cfg Config) error {
	if !cfg.enabled() || cfg.Driver.spec().transient {
		return nil
	}
	device, err := h.open(&cfg)
	if err != nil {
		return err
	}
	defer device.close()
	return device.show(make(Frame, cfg.layout().Count))
}

// Test walks through each LED, each colour and each state, and tells out what should be seen.
// It leaves the LEDs dark, also when ctx ends early, which is not an error.
func Test(ctx context.Context, cfg Config, out io.Writer) error {
	return realHost().test(ctx, cfg, out)
}

func (h host) test(ctx context.Context, cfg Config, out io.Writer) error {
	if err := cfg.Validate(); err != nil {
		return err
	}
	if !cfg.enabled() {
		return problem.NoLEDs
	}
	device, err := h.open(&cfg)
	if err != nil {
		return err
	}
	defer device.close()
	layout := device.fit(cfg.layout())

	fmt.Fprintln(out, "Testing", cfg.describe())
	if err := h.testMuteLED(ctx, cfg, out); err != nil {
		return err
	}
	for _, step := range slices.Concat(wiringSteps(layout), stateSteps(cfg.Looks(""), layout)) {
		if ctx.Err() != nil {
			break
		}
		fmt.Fprintln(out, step.expect)
		if err := step.play(ctx, device); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "Done: all dark")
	return device.show(make(Frame, layout.Count))
}

// step is one thing to look at.
type step struct {
	expect string
	length time.Duration
	draw   func(age time.Duration) (Frame, time.Duration)
}

func (s step) play(ctx context.Context, device *device) error {
	for age := time.Duration(0); ; {
		frame, holds := s.draw(age)
		if err := device.show(frame); err != nil {
			return err
		}
		holds = min(device.pace(holds), s.length-age)
		if age += holds; !retry.Sleep(ctx, holds) || age >= s.length {
			return nil
		}
	}
}

func still(expect string, length time.Duration, frame Frame) step {
	return step{expect, length, func(time.Duration) (Frame, time.Duration) { return frame, render.Never }}
}

func wiringSteps(layout render.Layout) (steps []step) {
	// A quarter of full power is easy on the eyes, and on the supply of a long strip.
	const on = 64
	for i := range layout.Count {
		frame := make(Frame, layout.Count)
		frame[i] = Pixel{R: on, G: on, B: on}
		expect := fmt.Sprintf("LED %d alone (%d of %d)", i, i+1, layout.Count)
		if layout.Lamps != nil {
			expect = fmt.Sprintf("The %s LED alone", layout.Lamps[i])
		}
		steps = append(steps, still(expect, min(time.Second, 6*time.Second/time.Duration(layout.Count)), frame))
	}
	if !layout.Color {
		return steps
	}
	all := func(pixel Pixel) Frame { return slices.Repeat(Frame{pixel}, layout.Count) }
	return append(steps,
		still("All red (if not, the colour order or the wiring is wrong)", time.Second, all(Pixel{R: on})),
		still("All green", time.Second, all(Pixel{G: on})),
		still("All blue", time.Second, all(Pixel{B: on})),
	)
}

func stateSteps(theme render.Theme, layout render.Layout) (steps []step) {
	for _, look := range []stateLook{
		{"idle", theme.Idle}, {"listening", theme.Listening}, {"thinking", theme.Thinking}, {"speaking", theme.Speaking},
		{"muted", theme.Muted}, {"offline", theme.Offline}, {"error", theme.Error},
	} {
		animator := render.New(func(string) render.Theme { return theme }, layout)
		scene := Scene{State: state.State(look.key), Light: light.Default()}
		length, start := 2500*time.Millisecond, time.Duration(0)
		switch look.key {
		case "idle":
			length = time.Second
		case "offline":
			start = render.OfflineDelay
		case "muted":
			scene.State, scene.Muted = state.Idle, true
		case "error":
			scene.State, length = state.Idle, 1500*time.Millisecond
			animator.Flash(0)
		}
		animator.Show(0, scene)
		steps = append(steps, step{
			expect: look.key + ": " + look.describe(layout),
			length: length,
			draw:   func(age time.Duration) (Frame, time.Duration) { return animator.Draw(start + age) },
		})
	}
	return steps
}

type stateLook struct {
	key string
	render.Look
}

// describe says how a look appears on these LEDs.
func (l stateLook) describe(layout render.Layout) string {
	if layout.Lamps != nil {
		switch {
		case slices.Contains(layout.Lamps, render.Lamp(l.key)):
			return "its own LED, steady"
		case l.Pattern == render.Off || l.key == string(state.Idle) || state.State(l.key).Busy():
			return "dark"
		}
		return "the LEDs blink together"
	}
	pattern := l.Pattern
	if !layout.Dim {
		pattern = pattern.Switched()
	}
	text := pattern.Describe(layout.Count)
	if layout.Color && pattern != render.Off {
		text += ", in " + colorName(l.Color)
	}
	return text
}

// colorName is the name of the nearest named colour, at full strength.
func colorName(c light.Color) (nearest string) {
	strongest := max(int(peak(c)), 1)
	apart := func(have, named uint8) int {
		difference := int(have)*255/strongest - int(named)
		return difference * difference
	}
	least := 1 << 30
	for name := range strings.SplitSeq(color.Names, ", ") {
		named := colorOf(name)
		if distance := apart(c.R, named.R) + apart(c.G, named.G) + apart(c.B, named.B); distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}
