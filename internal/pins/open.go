package pins

import (
	"fmt"
	"sync"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/host/v3/gpioioctl"
)

// Line is an open pin.
type Line interface {
	gpio.PinIO
	// Close gives the pin back to the kernel.
	Close()
}

// held has the Pin under which each line is open in this process. periph has one object for each line, so without this
// two spellings of a line would share it, and so would a new user and one that is still stopping, as after a reload.
var held sync.Map

// Open returns the pin, which the kernel reserves at the first In or Out.
func (s System) Open(pin Pin) (Line, error) {
	at, err := s.find(pin)
	if err != nil {
		return nil, err
	}
	if first, taken := held.LoadOrStore(at.String(), pin); taken {
		return nil, Refused(pin, fmt.Errorf("agentd has that line already, as %s", first))
	}
	line, err := periphLine(at)
	if err != nil {
		held.Delete(at.String())
		return nil, Refused(pin, err)
	}
	return heldLine{line, at.String()}, nil
}

type heldLine struct {
	*gpioioctl.GPIOLine
	place string
}

func (l heldLine) Close() {
	l.GPIOLine.Close()
	held.Delete(l.place)
}

// Check reports what would keep the service from using the pin, and does not touch it.
func (s System) Check(pin Pin) error {
	at, err := s.find(pin)
	if err != nil {
		return err
	}
	return s.CheckAccess(at.chip.path)
}
