package led

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentd/internal/pins"
	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

const kernelLEDs = "/sys/class/leds/"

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
	return c.Names.open(func(name string) (driver.Channel, error) { return openKernelLED(d, name) })
}

func openKernelLED(d *device, name string) (*driver.Kernel, error) {
	highest, err := findKernelLED(d.host, name)
	if err != nil {
		return nil, err
	}
	file, err := openForWriting(d, kernelLEDs+name+"/brightness")
	if err != nil {
		return nil, err
	}
	led := &driver.Kernel{Brightness: file, Max: highest, Inverted: d.host.isInverted(name)}
	d.dim = d.dim && highest > 1 && !led.Inverted
	return led, takeFromTrigger(d, name, file)
}

// takeFromTrigger stops what else drives an LED, such as the SD card's activity, until the device is closed.
func takeFromTrigger(d *device, name string, brightness *os.File) error {
	path := kernelLEDs + name + "/trigger"
	_, rest, _ := strings.Cut(d.host.read(path), "[")
	trigger, _, found := strings.Cut(rest, "]")
	if !found || trigger == "none" {
		trigger = d.host.recorded(ledRecord(name, "trigger"))
	}
	if trigger == "" {
		return nil
	}
	recordUntilClosed(d, ledRecord(name, "trigger"), trigger)
	// If agentd may not write the file, the trigger comes back at the next boot.
	d.onClose(func() { _ = os.WriteFile(d.host.Root+path, []byte(trigger), 0) })
	// Only brightness 0 ends a trigger, and an inverted LED is lit at that brightness.
	_, err := brightness.WriteAt([]byte("0\n"), 0)
	return err
}

// ledRecord names the record of what one of an LED's files held before agentd took the LED.
func ledRecord(name, file string) string { return "led-" + name + "-" + file }

// recordUntilClosed leaves a record behind only after a crash, for whoever opens the LED next.
func recordUntilClosed(d *device, name, value string) {
	d.host.record(name, value)
	d.onClose(func() { _ = os.Remove(d.host.Root + recordFolder + name) })
}

// isInverted reports whether an LED is a Pi 5's ACT as it comes. That is lit while line 9 of the always-on GPIO block
// is high, but the device tree calls it active low, so that it is lit at rest. dtparam=act_led_activelow=off undoes that.
func (h host) isInverted(name string) bool {
	const tree = "/sys/firmware/devicetree/base"
	blocks, _ := filepath.Glob(h.Root + tree + "/soc*/gpio@7d517c00/phandle")
	if len(blocks) == 0 {
		return false
	}
	block, _ := os.ReadFile(blocks[0])
	labels, _ := filepath.Glob(h.Root + tree + "/leds/*/label")
	return slices.ContainsFunc(labels, func(path string) bool {
		label, _ := os.ReadFile(path)
		gpios, _ := os.ReadFile(filepath.Dir(path) + "/gpios")
		// The cells are the block, the line and its flags, of which 1 is active low.
		return string(label) == name+"\x00" && string(gpios) == string(block)+"\x00\x00\x00\x09\x00\x00\x00\x01"
	})
}

func checkSysfs(h host, c *Config) error {
	for _, name := range c.Names.used() {
		_, err := findKernelLED(h, *name.value)
		if err == nil {
			err = h.CheckAccess(h.Root + kernelLEDs + *name.value + "/brightness")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findKernelLED returns the highest brightness that an LED takes.
func findKernelLED(h host, name string) (highest int, err error) {
	text := h.read(kernelLEDs + name + "/max_brightness")
	if text == "" {
		return 0, problem.NoKernelLED.With(strconv.Quote(name))
	}
	return strconv.Atoi(text)
}

// openForWriting opens one of the kernel's files until the device is closed.
func openForWriting(d *device, path string) (*os.File, error) {
	file, err := os.OpenFile(d.host.Root+path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, pins.Denied(d.host.Root + path)
	}
	if err != nil {
		return nil, err
	}
	d.onClose(func() { file.Close() })
	return file, nil
}
