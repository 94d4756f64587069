package led

import (
	"runtime"

	"agentd/internal/health"
	"agentd/led/driver"
	"agentd/led/render"
	"agentd/protocol"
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

// Paint returns a frame as ANSI-coloured dots, two columns to an LED less one.
func Paint(frame Frame) string { return driver.Paint(frame) }

// Display shows scenes on LEDs. It is safe for concurrent use, and only Close ever waits.
type Display struct {
	outputs []*output
}

// Start opens the LEDs in the background and darkens them. What goes wrong is reported to part, and retried.
func Start(cfg Config, part health.Part) *Display { return start(cfg, realHost(), part) }

func start(cfg Config, host host, part health.Part) *Display {
	if err := cfg.Validate(); err != nil {
		part.Fail(err)
		return &Display{}
	}
	if !cfg.enabled() {
		return &Display{}
	}
	open := func() (*device, error) { return host.open(&cfg) }
	return &Display{outputs: []*output{startOutput(&cfg, open, part)}}
}

// StartOn is Start that also draws on strip, in cfg's theme, whether or not cfg's LEDs exist and work.
// The strip has as many pixels as cfg's count, or 12 if it has none.
func StartOn(cfg Config, strip Strip, part health.Part) *Display {
	display := Start(cfg, part)
	view := Config{Driver: Terminal}
	if cfg.Validate() == nil {
		view.Theme = cfg.Theme
		view.Count = cfg.Count
	}
	if view.Validate() == nil {
		open := func() (*device, error) { return &device{Strip: strip, dim: true}, nil }
		display.outputs = append(display.outputs, startOutput(&view, open, part.Sub("view")))
	}
	return display
}

// Show changes the scene. Its first frame is written at once.
func (d *Display) Show(scene Scene) {
	for _, output := range d.outputs {
		if output.show(scene) {
			// On one processor the frame would otherwise wait until the caller has nothing left to do.
			runtime.Gosched()
		}
	}
}

// Flash shows an error for a moment.
func (d *Display) Flash() {
	for _, output := range d.outputs {
		output.flash()
	}
}

// Level takes the peak of the reply's latest audio, from 0 to 1, at any gain.
func (d *Display) Level(peak float32) {
	for _, output := range d.outputs {
		output.hear(peak)
	}
}

// Status describes the LEDs, and counts their writes.
func (d *Display) Status() protocol.LEDStatus {
	if len(d.outputs) == 0 {
		return protocol.LEDStatus{Driver: string(None)}
	}
	return d.outputs[0].report()
}

// Close darkens and releases the LEDs. It gives up on hung hardware after half a second.
func (d *Display) Close() {
	for _, output := range d.outputs {
		output.close()
	}
}
