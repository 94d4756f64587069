package led

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentd/internal/bootconfig"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

// checkTiming refuses a bus that may stretch a WS2812's pulses. A stretched 0 reads as 1, so even a dark frame
// could light every LED fully.
func checkTiming(h host, c *Config) error {
	size := driver.WS2812Size(c.Count, c.Order)
	if limit, err := strconv.Atoi(h.read("/sys/module/spidev/parameters/bufsiz")); err == nil && size > limit {
		return problem.SPITransfer.With(strconv.Itoa(size), strconv.Itoa(limit))
	}
	switch h.spiDriver(c.SPI) {
	case "spi_gpio":
		return problem.SPITiming.With(c.SPI, "is bit-banged by the kernel")
	case "spi-bcm2835aux":
		return problem.SPITiming.With(c.SPI, "has no DMA")
	}
	if model := bootconfig.FindModel(h.Root); h.onCoreClock(c.SPI, model) {
		return h.checkCoreClock(model)
	}
	return nil
}

// spiDriver names the kernel's driver of an SPI device's bus.
func (h host) spiDriver(device string) string {
	bus, _, _ := parseSPI(device)
	link, _ := os.Readlink(fmt.Sprintf("%s/sys/class/spi_master/spi%d/device/driver", h.Root, bus))
	return filepath.Base(link)
}

// onCoreClock goes by the driver as well, since a container may hide the model.
func (h host) onCoreClock(device string, model bootconfig.Model) bool {
	return !model.RP1 && (model.Known() || h.spiDriver(device) == "spi-bcm2835")
}

const (
	// clockRecord holds the verdict on this boot's clock, which no later edit of config.txt can change.
	clockRecord               = "core-clock"
	fixedClock, driftingClock = "fixed", "drifting"
	// bootSlack allows for a Pi without a real-time clock, whose time resumes from the shutdown some way into the boot.
	bootSlack = 30 * time.Second
)

// checkCoreClock goes by config.txt. The kernel shows the clock's range only to root, and the firmware's mailbox
// gives its user far more than the service should have.
func (h host) checkCoreClock(model bootconfig.Model) error {
	record := h.recorded(clockRecord)
	if record == fixedClock {
		return nil
	}
	config, err := bootconfig.Read(h.Root, model)
	switch {
	case err != nil && model.Known() && model.CoreMHz == model.IdleCoreMHz:
		return nil
	case err != nil:
		return problem.CoreClockUnknown.With(err.Error())
	case !config.FixesCoreClock(model):
		return problem.CoreClock.With(coreClockLines(model), config.Path)
	case record == driftingClock || h.sinceBoot(config.Changed):
		return problem.CoreClockReboot.With(config.Path)
	}
	return nil
}

// coreClockLines prefers frequencies to core_freq_fixed, which older firmware ignores.
func coreClockLines(model bootconfig.Model) string {
	if !model.Known() {
		return "core_freq_fixed=1"
	}
	// A Pi 3 or older is held at its idle speed, which throttling does not lower. A Pi 4 is not made to run at 250 MHz.
	speed := model.IdleCoreMHz
	if speed < 250 {
		speed = model.CoreMHz
	}
	return fmt.Sprintf(`core_freq=%d\ncore_freq_min=%[1]d`, speed)
}

// sinceBoot is false for a time in the future, which only another computer or an earlier boot can have written.
func (h host) sinceBoot(t time.Time) bool {
	_, text, _ := strings.Cut(h.read("/proc/stat"), "\nbtime ")
	var seconds int64
	if _, err := fmt.Sscan(text, &seconds); err != nil {
		return false
	}
	return t.After(time.Unix(seconds, 0).Add(bootSlack)) && !t.After(time.Now())
}

// recordCoreClock keeps what checkTiming found. If it cannot write, config.txt alone decides each time.
func (h host) recordCoreClock(device string, finding error) {
	verdict := fixedClock
	if errors.Is(finding, problem.CoreClock) {
		verdict = driftingClock
	} else if finding != nil || !h.onCoreClock(device, bootconfig.FindModel(h.Root)) {
		return
	}
	h.record(clockRecord, verdict)
}

// read returns a small file's text without the space around it, or "" if it cannot be read.
func (h host) read(path string) string {
	text, _ := os.ReadFile(h.Root + path)
	return strings.Trim(string(text), " \n\x00")
}
