// Package pins names a Raspberry Pi's GPIO lines and opens them through the GPIO character device.
package pins

import (
	"strconv"
	"strings"

	"agentd/internal/setting"
)

// Pin is a BCM GPIO number, written GPIO17. Empty means not set.
type Pin string

// None switches off a pin that a board preset would set.
const None Pin = "none"

// highest is the last GPIO of any Raspberry Pi chip.
const highest = 57

// Normalize rewrites gpio17, BCM17 and 17 as GPIO17, and refuses what is not a pin.
func (p *Pin) Normalize(key string) error {
	text := strings.ToLower(strings.TrimSpace(string(*p)))
	switch text {
	case "":
		*p = ""
		return nil
	case string(None), "false", "off":
		*p = None
		return nil
	}
	digits := strings.TrimPrefix(strings.TrimPrefix(text, "gpio"), "bcm")
	number, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 8)
	if err != nil || number > highest {
		return setting.Errorf(key, "%q is not a pin; write its BCM number, such as GPIO17, or none", string(*p))
	}
	*p = Pin("GPIO" + strconv.FormatUint(number, 10))
	return nil
}

// Used reports whether p names a pin.
func (p Pin) Used() bool { return p != "" && p != None }

// Number is the BCM number of a normalized pin.
func (p Pin) Number() int {
	number, _ := strconv.Atoi(strings.TrimPrefix(string(p), "GPIO"))
	return number
}

// I2S reports whether p is one of the pins on which an audio HAT gets its sound.
func (p Pin) I2S() bool { return p.Number() >= 18 && p.Number() <= 21 }
