package pins

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// place is where a Pin is on this machine.
type place struct {
	chip   chip
	offset int
}

// String is the one name that a line has, however its Pin is written.
func (p place) String() string { return fmt.Sprintf("%s:%d", p.chip.name, p.offset) }

// find locates a pin, and refuses it if the board, a driver or another program needs it.
func (s System) find(pin Pin) (place, error) {
	at, err := s.locate(pin)
	if err != nil {
		return place{}, err
	}
	if isPiInternal(at.chip.label) {
		return place{}, Refused(pin, ReservedError("its chip "+internalChipJob))
	}
	if isHeader(at.chip.label) {
		if job := piJob(at.offset); job != "" {
			return place{}, Refused(pin, ReservedError(string(bcm(at.offset))+" "+job))
		}
		if err := s.checkDeviceTree(at); err != nil {
			return place{}, Refused(pin, err)
		}
	}
	if holder := at.chip.lines[at.offset].holder; holder != "" && !strings.HasPrefix(holder, "agentd") {
		return place{}, Refused(pin, fmt.Errorf("%q holds it", holder))
	}
	return at, nil
}

func (s System) locate(pin Pin) (place, error) {
	chips, denied := s.chips()
	chips = slices.DeleteFunc(chips, func(c chip) bool { return !pin.mayBeOn(c) })
	var matches []place
	for _, c := range chips {
		for offset, line := range c.lines {
			at := place{c, offset}
			if pin.is(offset, line) && !slices.ContainsFunc(matches, func(other place) bool { return other.String() == at.String() }) {
				matches = append(matches, at)
			}
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return place{}, Refused(pin, AmbiguousError(matches[0].String()+" and "+matches[1].String()))
	case denied != nil:
		return place{}, denied
	case len(chips) > 0:
		return place{}, Refused(pin, ErrNoSuchPin)
	case pin.Number() >= 0:
		return place{}, ErrNoHeader
	}
	return place{}, Refused(pin, ErrNoChip)
}

// chips lists the chips that can be read. denied is set if one is kept from this user.
func (s System) chips() (chips []chip, denied error) {
	read := readChip
	if s.readChip != nil {
		read = s.readChip
	}
	paths, _ := filepath.Glob(s.Root + "/dev/gpiochip*")
	for _, path := range paths {
		if found, err := read(path); err == nil {
			chips = append(chips, found)
		} else if errors.Is(err, fs.ErrPermission) {
			denied = Denied(path)
		}
	}
	return chips, denied
}

func (p Pin) mayBeOn(c chip) bool {
	if name, _, onChip := p.split(); onChip {
		return name == filepath.Base(c.path) || strings.EqualFold(name, c.label)
	}
	return p.Number() < 0 || isHeader(c.label)
}

// is goes by offset for a BCM number, since the header's line names differ from kernel to kernel.
func (p Pin) is(offset int, line lineInfo) bool {
	if p.Number() >= 0 {
		return offset == p.Number()
	}
	_, name, _ := p.split()
	if number, err := strconv.Atoi(name); err == nil {
		return offset == number
	}
	return strings.EqualFold(name, line.name)
}
