package led

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"agentd/internal/pins"
	"agentd/internal/usb"
	"agentd/led/render"
	"agentd/led/respeaker"
	"agentd/protocol/problem"
)

const (
	// arrayInterval gives 20 frames a second. The chip that draws them also carries the audio.
	arrayInterval = 50 * time.Millisecond
	// An XVF3800 switches to an effect of its own 2 s after it starts. So for bootTime after an array is opened,
	// each frame takes the ring over again, and there is one at least every bootRefresh.
	bootTime    = 4 * time.Second
	bootRefresh = 100 * time.Millisecond
)

// Array is a kind of USB microphone array.
type Array struct {
	respeaker.Model
	// Board is the name of its preset.
	Board string
}

var (
	xvf3800  = Array{respeaker.XVF3800, "respeaker-xvf3800"}
	micArray = Array{respeaker.MicArray, "respeaker-usb"}
)

// PluggedArrays lists the kinds of array that are plugged in.
func PluggedArrays(system usb.System) (plugged []Array) {
	for _, array := range []Array{xvf3800, micArray} {
		if _, found := system.Find(array.ID); found {
			plugged = append(plugged, array)
		}
	}
	return plugged
}

// usbPort is an open array. A *usb.Device is one.
type usbPort interface {
	respeaker.Port
	AwaitUnplug() bool
	Close() error
}

// spec returns the array's row of the driver table.
func (a Array) spec(name Driver) driverSpec {
	return driverSpec{
		name: name, keys: []string{"rotation"},
		validate: func(*Config) error { return nil },
		layout: func(c *Config) render.Layout {
			return pixelLayout(&Config{Count: respeaker.LEDs, Rotation: c.Rotation})
		},
		describe: func(*Config) string { return fmt.Sprintf("%d LEDs of a %s, over USB", respeaker.LEDs, a.Name) },
		open:     a.open, check: a.check,
	}
}

func (a Array) open(d *device, _ *Config) (Strip, error) {
	port, err := d.host.openUSB(a.Model.Model)
	if err != nil {
		return nil, a.explain(d.host, err)
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		if port.AwaitUnplug() {
			d.lose(a.absent(d.host))
		}
	})
	d.onClose(func() {
		port.Close()
		watching.Wait()
	})
	ring, firmware, err := a.Open(port)
	if err != nil {
		return nil, problem.ArraySilent.With(a.Name, err.Error())
	}
	d.interval, d.oneColor, d.direction = arrayInterval, firmware.OneColor, ring.Direction
	return &arrayStrip{ring: ring, device: d}, nil
}

// check reads the firmware's version, which disturbs neither the daemon nor the audio.
func (a Array) check(h host, _ *Config) error {
	port, err := h.openUSB(a.Model.Model)
	if err != nil {
		return a.explain(h, err)
	}
	defer port.Close()
	node, _ := usb.System{Root: h.Root}.Find(a.ID)
	if err := h.CheckAccess(node); err != nil {
		return err
	}
	switch _, firmware, err := a.Open(port); {
	case err != nil:
		return problem.ArraySilent.With(a.Name, err.Error())
	case firmware.OneColor:
		return problem.OldFirmware.With(a.Name, firmware.Version)
	}
	return nil
}

// explain turns the reason why an array cannot be opened into its problem.
func (a Array) explain(h host, err error) error {
	failed, atNode := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, usb.ErrAbsent):
		return unplugged{a.absent(h), func(ctx context.Context) error { return h.awaitUSB(ctx, a.ID) }}
	case !atNode:
		return err
	case errors.Is(err, syscall.EPERM):
		return problem.ArraySandboxed.With(failed.Path)
	case errors.Is(err, fs.ErrPermission):
		return pins.Denied(failed.Path)
	case errors.Is(err, fs.ErrNotExist):
		return problem.NoArrayNode.With(a.Name, failed.Path)
	}
	return problem.ArraySilent.With(a.Name, failed.Err.Error())
}

func (a Array) absent(h host) error {
	if plugged := PluggedArrays(usb.System{Root: h.Root}); len(plugged) == 1 && plugged[0].ID != a.ID {
		return problem.OtherArray.With(a.Name, plugged[0].Name, plugged[0].Board)
	}
	return problem.NoArray.With(a.Name, fmt.Sprint(a.ID))
}

// arrayStrip keeps a ring from its firmware's own effects.
type arrayStrip struct {
	ring   respeaker.Ring
	device *device
	// bootedAt is bootTime after the first frame, and booted is set once a frame has followed it.
	bootedAt time.Time
	booted   bool
}

func (s *arrayStrip) Write(frame Frame) error {
	// The colours go first, so that taking over does not show those that an earlier program left.
	if err := s.ring.Write(frame); err != nil || s.booted {
		return err
	}
	if s.bootedAt.IsZero() {
		s.bootedAt, s.device.refresh = time.Now().Add(bootTime), bootRefresh
	}
	if s.booted = !time.Now().Before(s.bootedAt); s.booted {
		s.device.refresh = 0
	}
	return s.ring.TakeOver()
}
