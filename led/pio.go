package led

import (
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

// pioDriver is the name of the kernel's driver, and of its devices' class.
const pioDriver = "ws2812-pio-rp1"

func validatePIO(c *Config) error {
	fill(&c.Path, "/dev/leds0")
	if c.Path != "/dev/"+filepath.Base(c.Path) || c.Path != filepath.Clean(c.Path) {
		return setting.Errorf("path", "%q is not a device; write it like /dev/leds0", c.Path)
	}
	return cmp.Or(validateCount(c), validateCurrent(c))
}

func openPIO(d *device, c *Config) (Strip, error) {
	if err := findPIO(d.host, c); err != nil {
		return nil, err
	}
	file, err := openForWriting(d, c.Path)
	return c.capped(driver.NewPIO(file, c.Count)), err
}

func checkPIO(h host, c *Config) error { return cmp.Or(findPIO(h, c), h.CheckAccess(h.Root+c.Path)) }

// findPIO makes sure that frames go to a strip and not, say, over the start of a disk. It also compares the lengths,
// since the kernel refuses a long frame, and shows a short one 50 ms late.
func findPIO(h host, c *Config) error {
	for _, path := range []string{c.Path, "/sys/class/" + pioDriver + "/" + filepath.Base(c.Path)} {
		if _, err := os.Stat(h.Root + path); err != nil {
			return problem.NoPIO.With(c.Path, strconv.Itoa(c.Count))
		}
	}
	// The kernel does not say which of several overlays made which device.
	var counts []int
	paths, _ := filepath.Glob(h.Root + "/sys/bus/platform/drivers/" + pioDriver + "/*/of_node/rpi,num-leds")
	for _, path := range paths {
		if cell, _ := os.ReadFile(path); len(cell) == 4 {
			counts = append(counts, int(binary.BigEndian.Uint32(cell)))
		}
	}
	if len(counts) > 0 && !slices.Contains(counts, c.Count) {
		return problem.PIOCount.With(strconv.Itoa(c.Count), strconv.Itoa(counts[0]))
	}
	return nil
}
