package led

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/spi"
	"periph.io/x/host/v3/sysfs"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/led/driver"
)

// host is the computer that the LEDs are wired to.
type host struct {
	pins.System
	openPin func(pins.Pin) (pins.Line, error)
	openSPI func(bus, chipSelect int) (spi.PortCloser, error)
}

func realHost() host {
	return host{
		openPin: pins.System{}.Open,
		openSPI: func(bus, chipSelect int) (spi.PortCloser, error) { return sysfs.NewSPI(bus, chipSelect) },
	}
}

// device is open LEDs, and what was taken to drive them.
type device struct {
	Strip
	// dim is false if the LEDs are only on or off.
	dim      bool
	releases []func()
}

func (d *device) onClose(release func()) { d.releases = append(d.releases, release) }

func (d *device) close() {
	for _, release := range slices.Backward(d.releases) {
		release()
	}
}

// open takes the hardware of a valid Config.
func (h host) open(cfg *Config) (*device, error) {
	d := &device{dim: cfg.layout().Dim}
	err := h.power(d, cfg.PowerPin)
	if err == nil {
		d.Strip, err = h.openStrip(d, cfg)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (h host) power(d *device, pin pins.Pin) error {
	if !pin.Used() {
		return nil
	}
	line, err := h.output(d, pin, gpio.Low)
	if err != nil {
		return err
	}
	return line.Out(gpio.High)
}

func (h host) openStrip(d *device, cfg *Config) (Strip, error) {
	switch cfg.Driver {
	case GPIO:
		activeLow := value(cfg.ActiveLow)
		return wire(&cfg.Pins, func(pin pins.Pin) (driver.Channel, error) {
			line, err := h.output(d, pin, gpio.Level(activeLow))
			return driver.Pin{Out: line, ActiveLow: activeLow}, err
		})
	case Sysfs:
		return wire(&cfg.Names, func(name string) (driver.Channel, error) { return h.kernelLED(d, name) })
	case File:
		file, err := openFrameFile(cfg.Path)
		if err != nil {
			return nil, err
		}
		d.onClose(file.close)
		return driver.NewLines(file, cfg.Count), nil
	case Terminal:
		if !term.IsTerminal(int(os.Stdout.Fd())) {
			return driver.Terminal{Out: os.Stdout, End: "\n"}, nil
		}
		d.onClose(func() { fmt.Println() })
		return driver.Terminal{Out: os.Stdout, End: "\r"}, nil
	case WS2812:
		bus, err := h.bus(d, cfg)
		return driver.NewWS2812(bus, cfg.Count, cfg.Order), err
	case SK6812:
		bus, err := h.bus(d, cfg)
		return driver.NewSK6812(bus, cfg.Count, cfg.Order), err
	default:
		bus, err := h.bus(d, cfg)
		return driver.NewAPA102(bus, cfg.Count, cfg.Order), err
	}
}

// wire opens an LED for each role, and connects it to its part of the frame.
func wire[T ~string](roles *Roles[T], open func(T) (driver.Channel, error)) (Strip, error) {
	var wires []driver.Wire
	for i, role := range roles.used() {
		channel, err := open(*role.value)
		if err != nil {
			return nil, err
		}
		wire := driver.Wire{Channel: channel, Pixel: i, Color: 'r'}
		if role.isColor() {
			wire.Pixel, wire.Color = 0, role.key[0]
		}
		wires = append(wires, wire)
	}
	return driver.NewChannels(wires), nil
}

// output takes a pin and drives it to its resting level.
func (h host) output(d *device, pin pins.Pin, rest gpio.Level) (pins.Line, error) {
	line, err := h.openPin(pin)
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

func (h host) bus(d *device, cfg *Config) (driver.Bus, error) {
	if cfg.DataPin.Used() {
		data, err := h.output(d, cfg.DataPin, gpio.Low)
		if err != nil {
			return nil, err
		}
		clock, err := h.output(d, cfg.ClockPin, gpio.Low)
		return driver.BitBang{Data: data, Clock: clock}, err
	}
	bus, chipSelect, _ := parseSPI(cfg.SPI)
	port, err := h.openSPI(bus, chipSelect)
	if err != nil {
		// periph keeps only the text of the cause, so find it again.
		if cause := h.checkSPI(cfg.SPI); cause != nil {
			return nil, cause
		}
		return nil, err
	}
	d.onClose(func() { port.Close() })
	clock := driver.WS2812Clock
	if cfg.Driver == APA102 {
		clock = driver.APA102Clock
	}
	return port.Connect(clock, spi.Mode0, 8)
}

func (h host) kernelLED(d *device, name string) (driver.Channel, error) {
	highest, err := h.maxBrightness(name)
	if err != nil {
		return nil, err
	}
	path := h.ledFile(name, "brightness")
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, pins.Denied(path)
	}
	if err != nil {
		return nil, err
	}
	d.onClose(func() { file.Close() })
	d.dim = d.dim && highest > 1
	return &driver.Kernel{Brightness: file, Max: highest}, nil
}

func (h host) ledFile(name, file string) string {
	return h.Root + "/sys/class/leds/" + name + "/" + file
}

func (h host) maxBrightness(name string) (int, error) {
	text, err := os.ReadFile(h.ledFile(name, "max_brightness"))
	if err != nil {
		return 0, &health.Problem{
			Code:    "no_led",
			Message: fmt.Sprintf("the kernel has no LED named %q", name),
			Fix:     "set leds.names to what `ls /sys/class/leds` prints",
		}
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
