package led

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"agentd/internal/pins"
	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

func validateSysfs(c *Config) error {
	used := c.Names.used()
	for i, name := range used {
		if strings.Contains(*name.value, "/") || strings.HasPrefix(*name.value, ".") {
			return setting.Errorf("names."+name.key, "%q is not an LED's name; use one that `ls /sys/class/leds` prints", *name.value)
		}
		if j := slices.IndexFunc(used, name.sameValue); j < i {
			return setting.Errorf("names."+name.key, "%q is already used by names.%s; choose another LED", *name.value, used[j].key)
		}
	}
	return c.Names.validate("names", "ACT")
}

func openSysfs(d *device, c *Config) (Strip, error) {
	return c.Names.open(func(name string) (driver.Channel, error) {
		path, highest, err := findKernelLED(d.host, name)
		if err != nil {
			return nil, err
		}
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
	})
}

func checkSysfs(h host, c *Config) error {
	for _, name := range c.Names.used() {
		path, _, err := findKernelLED(h, *name.value)
		if err == nil {
			err = h.CheckAccess(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findKernelLED returns the path of an LED's brightness file, and the highest value that it takes.
func findKernelLED(h host, name string) (path string, highest int, err error) {
	folder := h.Root + "/sys/class/leds/" + name
	text, err := os.ReadFile(folder + "/max_brightness")
	if err != nil {
		return "", 0, problem.NoKernelLED.With(strconv.Quote(name))
	}
	highest, err = strconv.Atoi(strings.TrimSpace(string(text)))
	return folder + "/brightness", highest, err
}
