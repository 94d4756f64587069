package problem_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/internal/pins"
	"agentd/protocol/problem"
)

func TestFromPins(t *testing.T) {
	for _, c := range []struct {
		cause, want error
		text        string
	}{
		{pins.ErrNoHeader, problem.NoGPIO, "--device /dev/gpiochip0"},
		{pins.Refused("GPIO57", pins.ErrNoSuchPin), problem.NoPin, "this board has no GPIO57"},
		{pins.Refused("GPIO18", pins.ErrI2S), problem.PinI2S, "GPIO18 carries I2S"},
		{pins.Refused("gpiochip9:1", pins.ErrNoChip), problem.NoGPIOChip, "no GPIO chip for gpiochip9:1; to fix: plug it in"},
		{pins.Refused("SD_CLK", pins.ReservedError("it is the SD card's")), problem.PinReserved, "SD card's; to fix: choose another pin, from GPIO4 to GPIO27"},
		{pins.Refused("GPIO14", pins.ClaimedError("the serial port")), problem.PinClaimed, "GPIO14: the serial port uses it; to fix: choose another"},
		{pins.Refused("LED", pins.AmbiguousError("a:1 and b:2")), problem.PinAmbiguous, "both a:1 and b:2; to fix: write the one"},
		{pins.Refused("GPIO17", io.EOF), problem.PinBusy, "cannot take GPIO17: EOF"},
		{&pins.AccessError{Path: "/dev/x", User: "pi"}, problem.DeviceRootOnly, "udevadm trigger"},
		{&pins.AccessError{Path: "/dev/x", User: "pi", Group: "spi"}, problem.DeviceGroup, "usermod -aG spi pi"},
		{io.EOF, io.EOF, "EOF"},
	} {
		err := problem.FromPins(c.cause)
		assert.ErrorIs(t, err, c.want)
		assert.ErrorContains(t, err, c.text)
	}
	assert.NoError(t, problem.FromPins(nil))
}
