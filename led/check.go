package led

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentd/internal/health"
)

// Check describes the LEDs and the button, and returns the first thing that would keep them from working.
// It takes no pin and writes nothing, so it can run beside the daemon.
func Check(cfg Config) (summary string, err error) { return realHost().check(cfg) }

func (h host) check(cfg Config) (summary string, err error) {
	if err := cfg.Validate(); err != nil {
		return "", err
	}
	summary = cfg.describe()
	if cfg.enabled() {
		err = h.checkLEDs(&cfg)
	}
	if err == nil && cfg.Button.Enabled() {
		err = h.Check(cfg.Button.Pin)
	}
	return summary, err
}

func (h host) checkLEDs(cfg *Config) error {
	if cfg.Driver == File {
		return checkFile(cfg.Path)
	}
	if cfg.SPI != "" {
		if err := h.checkSPI(cfg.SPI); err != nil {
			return err
		}
	}
	for _, name := range cfg.Names.used() {
		if _, err := h.maxBrightness(*name.value); err != nil {
			return err
		}
		if err := h.CheckAccess(h.ledFile(*name.value, "brightness")); err != nil {
			return err
		}
	}
	for _, pin := range cfg.ledPins() {
		if err := h.Check(*pin.value); err != nil {
			return err
		}
	}
	if cfg.Driver == WS2812 || cfg.Driver == SK6812 {
		return h.checkCoreClock()
	}
	return nil
}

func checkFile(path string) error {
	err := unix.Access(path, unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Access(filepath.Dir(path), unix.W_OK)
	}
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		err = unix.EISDIR
	}
	if err != nil {
		return cannotWrite(path, err)
	}
	return nil
}

func (h host) checkSPI(device string) error {
	if _, err := os.Stat(h.Root + device); err == nil {
		return h.CheckAccess(h.Root + device)
	}
	problem := &health.Problem{
		Code:    "no_spi",
		Message: fmt.Sprintf("%s does not exist, so SPI is not enabled", device),
		Fix:     "sudo raspi-config nonint do_spi 0 && sudo reboot",
	}
	// A Pi 5 always has spidev10.0, which is its boot EEPROM.
	if others, _ := filepath.Glob(h.Root + "/dev/spidev?.?"); len(others) > 0 {
		problem.Message = device + " does not exist"
		problem.Fix = "set leds.spi to " + strings.TrimPrefix(others[0], h.Root) + " if the LEDs are on that bus, or enable theirs in config.txt"
	}
	return problem
}

// checkCoreClock looks for the settings that stop the SPI clock, and so a WS2812's bit timing, from following the CPU's load.
func (h host) checkCoreClock() error {
	model, _ := os.ReadFile(h.Root + "/sys/firmware/devicetree/base/model")
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(string(model), name) })
	}
	var needed []string
	switch {
	case is("Pi 4", "Module 4"):
		needed = []string{"core_freq=500", "core_freq_min=500"}
	case is("Pi 3", "Module 3", "Pi Zero"):
		needed = []string{"core_freq=250"}
	default:
		return nil
	}
	for _, path := range []string{"/boot/firmware/config.txt", "/boot/config.txt"} {
		text, err := os.ReadFile(h.Root + path)
		if err != nil {
			continue
		}
		var lines []string
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(line, "#")
			lines = append(lines, strings.TrimSpace(line))
		}
		if slices.Contains(lines, needed[len(needed)-1]) || slices.Contains(lines, "force_turbo=1") {
			return nil
		}
		return &health.Problem{
			Code:    "core_clock",
			Message: "the core clock changes with load, which garbles WS2812 and SK6812 colours",
			Fix:     fmt.Sprintf(`printf '\n[all]\n%s\n' | sudo tee -a %s && sudo reboot`, strings.Join(needed, `\n`), path),
		}
	}
	return nil
}

// describe says in a line what a valid Config drives.
func (c *Config) describe() string {
	var text string
	switch {
	case !c.enabled():
		text = "no LEDs are configured"
	case c.Driver == GPIO:
		text = "GPIO LEDs: " + c.Pins.describe()
	case c.Driver == Sysfs:
		text = "kernel LEDs: " + c.Names.describe()
	case c.Driver == Terminal:
		text = fmt.Sprintf("%d pixels in the terminal", c.Count)
	case c.Driver == File:
		text = fmt.Sprintf("%d pixels written to %s", c.Count, c.Path)
	case c.SPI != "":
		text = fmt.Sprintf("%d %s LEDs on %s", c.Count, c.Driver, c.SPI)
	default:
		text = fmt.Sprintf("%d %s LEDs on %s (data) and %s (clock)", c.Count, c.Driver, c.DataPin, c.ClockPin)
	}
	if c.Button.Enabled() {
		text += ", button on " + string(c.Button.Pin)
	}
	if c.Board != "" {
		text = c.Board + ": " + text
	}
	return text
}

func (r *Roles[T]) describe() string {
	var parts []string
	for _, role := range r.used() {
		parts = append(parts, role.key+" on "+string(*role.value))
	}
	return strings.Join(parts, ", ")
}
