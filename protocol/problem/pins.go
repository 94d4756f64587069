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
		Fix: "in a container, add --device /dev/gpiochip0; on another board, write the pin as a chip and a line, such as \"gpiochip1:12\", or as a line's name",
	}
	NoGPIOChip = &health.Problem{
		Code: "no_gpio_chip", Message: "there is no GPIO chip for {1}",
		Fix: "plug it in or load its driver, or use a name or label that `gpiodetect` prints; in a container, add its --device",
	}
	NoPin        = &health.Problem{Code: "no_pin", Message: "this board has no {1}", Fix: "use a line's number or name that `gpioinfo` prints"}
	PinAmbiguous = &health.Problem{Code: "pin_ambiguous", Message: "cannot take {1}: {2}", Fix: "write the one that you mean as its chip and line"}
	PinReserved  = &health.Problem{
		Code: "pin_reserved", Message: "cannot take {1}: {2}", Fix: "choose another pin, from " + pins.UserPins + ", or the board that you have",
	}
	PinClaimed = &health.Problem{
		Code: "pin_claimed", Message: "cannot take {1}: {2}",
		Fix: "choose another pin; or, if nothing needs that device, turn it off in /boot/firmware/config.txt and reboot",
	}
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
	NoInputDevice = &health.Problem{
		Code: "no_input_device", Message: "there is no input device {1}",
		Fix: "plug it in or add its overlay, or use a name that `grep Name /proc/bus/input/devices` prints",
	}
	InputDenied = &health.Problem{
		Code: "permission", Message: "{2} may not read {1}",
		Fix: "for gpio-keys under the service: sudo udevadm trigger -s input; for any other device or user, add a udev rule: see docs/install.md#devices",
	}
	NoKey            = &health.Problem{Code: "no_key", Message: "the input device {1} has no {2}", Fix: "use a key or switch that `sudo evtest` lists for it"}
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
	case errors.Is(err, pins.ErrNoChip):
		return NoGPIOChip.With(string(refusal.Pin))
	case errors.Is(err, pins.ErrNoSuchPin):
		return NoPin.With(string(refusal.Pin))
	case errors.Is(err, pins.ErrI2S):
		return PinI2S.With(string(refusal.Pin))
	}
	found := PinBusy
	switch refusal.Err.(type) { //nolint:errorlint // Package pins does not wrap these.
	case pins.ReservedError:
		found = PinReserved
	case pins.ClaimedError:
		found = PinClaimed
	case pins.AmbiguousError:
		found = PinAmbiguous
	}
	return found.With(string(refusal.Pin), refusal.Err.Error())
}
