package problem

import (
	"errors"

	"agentd/internal/health"
	"agentd/internal/pins"
)

// The problems of pins, of the controls, and of access to devices.
var (
	NoGPIO = &health.Problem{
		Code: "no_gpio", Message: "no /dev/gpiochip* is a Raspberry Pi's pin header",
		Fix: "in a container, add --device /dev/gpiochip0; on another kind of computer, use the sysfs, file or terminal driver",
	}
	NoPin   = &health.Problem{Code: "no_pin", Message: "this board has no {1}", Fix: "choose one of GPIO2 to GPIO27"}
	PinI2S  = &health.Problem{Code: "pin_i2s", Message: "{1} carries I2S audio, and taking it would silence the sound card", Fix: "choose a pin outside GPIO18 to GPIO21"}
	PinBusy = &health.Problem{
		Code: "pin_busy", Message: "cannot take {1}: {2}",
		Fix: "stop the program that `gpioinfo` shows on it (for agentd itself: sudo systemctl stop agentd.socket agentd), or choose another pin",
	}
	DeviceRootOnly = &health.Problem{
		Code: "permission", Message: "only root may use {1}",
		Fix: "install agentd's udev rules (the package and `make install` do), then: sudo udevadm trigger",
	}
	DeviceGroup = &health.Problem{
		Code: "permission", Message: "{2} may not use {1}, which belongs to the group {3}",
		Fix: "sudo usermod -aG {3} {2}, then log in again or restart the service",
	}
	ButtonReadFailed = &health.Problem{Code: "read_failed", Message: "cannot wait for the button or switch on {1}"}
)

// FromPins turns an error of package pins into its problem. It returns any other error, or nil, as it is.
func FromPins(err error) error {
	access, denied := errors.AsType[*pins.AccessError](err)
	refusal, refused := errors.AsType[*pins.Error](err)
	switch {
	case errors.Is(err, pins.ErrNoHeader):
		return NoGPIO
	case denied && access.Group == "":
		return DeviceRootOnly.With(access.Path)
	case denied:
		return DeviceGroup.With(access.Path, access.User, access.Group)
	case !refused:
		return err
	case errors.Is(err, pins.ErrNoSuchPin):
		return NoPin.With(string(refusal.Pin))
	case errors.Is(err, pins.ErrI2S):
		return PinI2S.With(string(refusal.Pin))
	}
	return PinBusy.With(string(refusal.Pin), refusal.Err.Error())
}
