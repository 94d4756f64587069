package led

import (
	"context"
	"slices"
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/spi"
	"periph.io/x/host/v3/sysfs"

	"agentd/internal/lookup"
	"agentd/internal/pins"
	"agentd/internal/usb"
	"agentd/led/render"
	"agentd/protocol/problem"
)

// host is the computer that the LEDs are wired to.
type host struct {
	pins.System
	openPin  func(pins.Pin) (pins.Line, error)
	openSPI  func(bus, chipSelect int) (spi.PortCloser, error)
	openI2C  func(bus int) (i2c.BusCloser, error)
	lookup   func(ctx context.Context, name string) (addresses []string, err error)
	openUSB  func(usb.Model) (usbPort, error)
	awaitUSB func(context.Context, usb.ID) error
}

func realHost() host {
	return host{
		openPin:  pins.System{}.Open,
		openSPI:  func(bus, chipSelect int) (spi.PortCloser, error) { return sysfs.NewSPI(bus, chipSelect) },
		openI2C:  func(bus int) (i2c.BusCloser, error) { return sysfs.NewI2C(bus) },
		lookup:   lookup.Host,
		openUSB:  func(model usb.Model) (usbPort, error) { return usb.System{}.Open(model) },
		awaitUSB: usb.System{}.Await,
	}
}

// open takes the hardware of a valid Config that has LEDs.
func (h host) open(cfg *Config) (*device, error) {
	d := &device{host: h, dim: cfg.layout().Dim, lost: make(chan error, 1)}
	err := d.power(cfg.PowerPin)
	if err == nil {
		d.Strip, err = cfg.Driver.spec().open(d, cfg)
	}
	if err != nil {
		d.close()
		return nil, problem.FromPins(err)
	}
	return d, nil
}

// device is open LEDs, and what was taken to drive them. A driver's open may set the fields from dim to direction.
type device struct {
	Strip
	host host
	// dim is false if the LEDs are only on or off.
	dim bool
	// oneColor is set if all the LEDs show one pixel.
	oneColor bool
	// interval, if set, is the least time between the frames of an animation. A change of scene does not wait for it.
	interval time.Duration
	// refresh, if set, is how soon a still picture must be written again, also a dark one. Write may change it.
	refresh time.Duration
	// silent is set if a write that fails shows only in a later one, so that opening proves nothing.
	silent bool
	// rest, if set, is called in place of a refresh whenever the picture is dark until further notice.
	rest func()
	// direction, if set, reads the talker's angle from LED 0. It runs beside Write.
	direction func(context.Context) (degrees int, heard bool, err error)
	// lost carries the error given to lose.
	lost     chan error
	releases []func()
}

// unplugged is the error of hardware that is absent, and whose return can be awaited without polling.
type unplugged struct {
	error
	await func(context.Context) error
}

func (u unplugged) Unwrap() error { return u.error }

// fit corrects a layout by what the open LEDs have turned out to be.
func (d *device) fit(layout render.Layout) render.Layout {
	layout.Dim = d.dim
	if d.oneColor {
		layout.Count, layout.Rotation = 1, 0
	}
	return layout
}

// lose says that the hardware has gone, so that the display reports err and opens it anew. Any goroutine may call it.
func (d *device) lose(err error) {
	select {
	case d.lost <- err:
	default:
	}
}

// pace turns how long a frame holds into how long to wait before the next write.
func (d *device) pace(holds time.Duration) time.Duration {
	if d.refresh > 0 {
		holds = min(holds, d.refresh)
	}
	return max(holds, d.interval)
}

func (d *device) show(frame Frame) error {
	if err := d.Write(frame); err != nil {
		return problem.LEDWriteFailed.With(err.Error())
	}
	return nil
}

func (d *device) onClose(release func()) { d.releases = append(d.releases, release) }

func (d *device) close() {
	for _, release := range slices.Backward(d.releases) {
		release()
	}
}

func (d *device) power(pin pins.Pin) error {
	if !pin.Used() {
		return nil
	}
	line, err := d.output(pin, gpio.Low)
	if err != nil {
		return err
	}
	return line.Out(gpio.High)
}

// output takes a pin and drives it to its resting level.
func (d *device) output(pin pins.Pin, rest gpio.Level) (pins.Line, error) {
	line, err := d.host.openPin(pin)
	if err != nil {
		return nil, err
	}
	if err := line.Out(rest); err != nil {
		line.Close()
		return nil, pins.Refused(pin, err)
	}
	d.onClose(func() {
		// The kernel may make a released pin an input. Its pull outlives the process, and keeps it at rest.
		pull := gpio.PullDown
		if rest == gpio.High {
			pull = gpio.PullUp
		}
		_ = line.Out(rest)
		_ = line.In(pull, gpio.NoEdge)
		line.Close()
	})
	return line, nil
}
