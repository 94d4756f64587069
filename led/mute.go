package led

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"agentd/internal/pins"
	"agentd/internal/setting"
)

// MuteLED returns a Config for the mute LED that a valid Config has beside its other LEDs, if it has one.
// That LED gets a Display of its own, so that it stays true while the others hang or are unplugged.
func (c Config) MuteLED() (mute Config, ok bool) {
	switch {
	case c.hasMutePin():
		return Config{Driver: GPIO, Pins: Roles[pins.Pin]{Muted: c.Pins.Muted}, ActiveLow: cmp.Or(c.muteActiveLow, c.ActiveLow)}, true
	case c.hasKernelMuteLED():
		return Config{Driver: "sysfs", Names: Roles[string]{Muted: c.Names.Muted}, Dimmable: c.Dimmable, Brightness: c.Brightness}, true
	}
	return Config{}, false
}

// Among LEDs that each show one state, muted is one of the driver's own.
func (c *Config) hasMutePin() bool {
	return c.enabled() && c.Pins.Muted.Used() && (c.Driver != GPIO || c.Pins.isOneLED())
}

func (c *Config) hasKernelMuteLED() bool {
	return c.enabled() && isWired(c.Names.Muted) && (c.Driver != "sysfs" || c.Names.isOneLED())
}

// separateMutePolarity is for a mute LED that was written alone, beside a board's LED on pins.
// Each keeps its own active_low, since with the other's it would show the opposite of the truth.
func (c *Config) separateMutePolarity(written, board *Config) {
	if c.Pins.isOneLED() && !written.Pins.isOneLED() && written.Pins.Muted.Used() && !written.Pins.Muted.Same(board.Pins.Muted) {
		c.muteActiveLow, c.ActiveLow = new(value(written.ActiveLow)), board.ActiveLow
	}
}

// keepMuteLED takes the mute LED of a board whose driver has been replaced, unless the pins or names that had it have been too.
func (c *Config) keepMuteLED(board *Config) {
	mute, ok := board.MuteLED()
	if ok && c.enabled() && c.Pins == (Roles[pins.Pin]{}) && c.Names == (Roles[string]{}) {
		c.Pins, c.Names = mute.Pins, mute.Names
		fill(&c.ActiveLow, mute.ActiveLow)
	}
}

// withoutMuteLED is the Config as its driver sees it.
func (c *Config) withoutMuteLED() Config {
	own := *c
	if c.hasMutePin() {
		own.Pins.Muted = ""
	}
	// A board's active_low may be left over from a mute LED that the user has set to none.
	if c.Pins.Muted != "" && c.Driver != GPIO {
		own.ActiveLow = nil
	}
	if c.hasKernelMuteLED() {
		own.Names.Muted = ""
	}
	return own
}

func (c *Config) validateMuteLED() error {
	if !c.hasKernelMuteLED() {
		return nil
	}
	if c.hasMutePin() {
		return setting.Errorf("names.muted", "pins.muted is a mute LED already; set one of the two to none")
	}
	for _, other := range c.Names.all() {
		if other.value != &c.Names.Muted && strings.EqualFold(*other.value, c.Names.Muted) {
			return setting.Errorf("names.muted", "%q is already used by names.%s; choose another LED", c.Names.Muted, other.key)
		}
	}
	mute, _ := c.MuteLED()
	return mute.validateDriver()
}

// testMuteLED lights the mute LED of a valid Config for a moment, if it has one.
func (h host) testMuteLED(ctx context.Context, cfg Config, out io.Writer) error {
	mute, ok := cfg.MuteLED()
	if !ok || ctx.Err() != nil {
		return nil
	}
	device, err := h.open(&mute)
	if err != nil {
		return err
	}
	defer device.close()
	lit := still("The mute LED", time.Second, Frame{{R: 255, G: 255, B: 255}})
	fmt.Fprintln(out, lit.expect)
	return cmp.Or(lit.play(ctx, device), device.show(Frame{{}}))
}
