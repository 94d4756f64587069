package pins

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
	"periph.io/x/conn/v3/driver/driverreg"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/host/v3/gpioioctl"
)

// Line is an open pin.
type Line interface {
	gpio.PinIO
	// Close gives the pin back to the kernel.
	Close()
}

// held marks the pins open in this process. periph has one object for each line, so without this
// a new user would share it with one that is still stopping, as after a reload.
var held sync.Map

// Open returns the pin, which the kernel reserves at the first In or Out.
func (s System) Open(pin Pin) (Line, error) {
	line, err := s.find(pin)
	if err != nil {
		return nil, err
	}
	if _, taken := held.LoadOrStore(pin, true); taken {
		return nil, Refused(pin, unix.EBUSY)
	}
	return heldLine{line, pin}, nil
}

type heldLine struct {
	*gpioioctl.GPIOLine
	pin Pin
}

func (l heldLine) Close() {
	l.GPIOLine.Close()
	held.Delete(l.pin)
}

// Check reports what would keep the service from using the pin, and does not touch it.
func (s System) Check(pin Pin) error {
	line, err := s.find(pin)
	if err != nil {
		return err
	}
	if user := line.Consumer(); user != "" && !strings.HasPrefix(user, "agentd") {
		return Refused(pin, fmt.Errorf("%q holds it", user))
	}
	chip, err := s.headerChip()
	if err != nil {
		return err
	}
	return s.CheckAccess(chip)
}

// find goes by offset on the header's chip, since line names differ from kernel to kernel.
func (s System) find(pin Pin) (*gpioioctl.GPIOLine, error) {
	if pin.I2S() && s.i2sInUse() {
		return nil, Refused(pin, ErrI2S)
	}
	// periph looks for chips only once, so it must not look before the header's chip can be opened.
	if _, err := s.headerChip(); err != nil {
		return nil, err
	}
	if err := loadChips(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(gpioioctl.Chips, func(chip *gpioioctl.GPIOChip) bool { return isHeader(chip.Label()) })
	if i < 0 || pin.Number() >= gpioioctl.Chips[i].LineCount() {
		return nil, Refused(pin, ErrNoSuchPin)
	}
	return gpioioctl.Chips[i].ByNumber(pin.Number()), nil
}

var loadChips = sync.OnceValue(func() error {
	_, err := driverreg.Init()
	// When a chip has two names, as gpiochip0 and gpiochip4 on Raspberry Pi OS, periph closes descriptor 0
	// by mistake. It would then take a line opened as descriptor 0 for one that is not open.
	if _, closed := unix.FcntlInt(0, unix.F_GETFD, 0); closed != nil {
		_, _ = unix.Open(os.DevNull, unix.O_RDONLY, 0)
	}
	return err
})
