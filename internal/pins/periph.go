package pins

import (
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
	"periph.io/x/conn/v3/driver/driverreg"
	"periph.io/x/host/v3/gpioioctl"
)

// periphChips are periph's open chips. periph looks for chips once, so its driver is started again for one that is
// plugged in, or opened to this user, later.
var periphChips struct {
	sync.Mutex
	// None is ever dropped, since periph would close its descriptor twice.
	all []periphChip
}

type periphChip struct {
	*gpioioctl.GPIOChip
	// node tells the chip from an earlier one of the same name.
	node fs.FileInfo
}

func periphLine(at place) (*gpioioctl.GPIOLine, error) {
	periphChips.Lock()
	defer periphChips.Unlock()
	node, err := os.Stat(at.chip.path)
	if err != nil {
		return nil, err
	}
	isWanted := func(c periphChip) bool { return os.SameFile(c.node, node) }
	if !slices.ContainsFunc(periphChips.all, isWanted) {
		if err := scanChips(); err != nil {
			return nil, err
		}
	}
	i := slices.IndexFunc(periphChips.all, isWanted)
	if i < 0 || at.offset >= periphChips.all[i].LineCount() {
		return nil, ErrNoChip
	}
	return periphChips.all[i].ByNumber(at.offset), nil
}

func scanChips() error {
	defer keepDescriptorZero()
	state, err := driverreg.Init()
	if err != nil {
		return err
	}
	if len(gpioioctl.Chips) == 0 {
		drivers := slices.Clone(state.Loaded)
		for _, failure := range slices.Concat(state.Skipped, state.Failed) {
			drivers = append(drivers, failure.D)
		}
		for _, driver := range drivers {
			if driver.String() == "ioctl-gpio" {
				_, err = driver.Init()
			}
		}
	}
	for _, found := range gpioioctl.Chips {
		node, _ := os.Stat(found.Path())
		periphChips.all = append(periphChips.all, periphChip{found, node})
	}
	gpioioctl.Chips = nil
	return err
}

// keepDescriptorZero mends a slip of periph's. When a chip has two names, as gpiochip0 and gpiochip4 on Raspberry Pi OS,
// it closes descriptor 0. It would then take a line opened as descriptor 0 for one that is not open.
func keepDescriptorZero() {
	if _, closed := unix.FcntlInt(0, unix.F_GETFD, 0); closed != nil {
		_, _ = unix.Open(os.DevNull, unix.O_RDONLY, 0)
	}
}
