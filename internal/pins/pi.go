package pins

import (
	"fmt"
	"slices"
	"strings"
)

// UserPins are those of a Raspberry Pi that a config may name.
const UserPins = "GPIO4 to GPIO27"

// lastGPIO is the last line of any Raspberry Pi's header chip.
const lastGPIO = 57

// piJob says what a Raspberry Pi uses a GPIO for, or "" if it is free. The kernel would hand out any of these.
func piJob(number int) string {
	switch {
	case number <= 1:
		return "is the bus of the HAT's EEPROM"
	case number <= 3:
		return "is the I2C bus on which an audio HAT sets up its codec"
	case number <= 27:
		return ""
	case number >= 30 && number <= 33:
		return "is wired to Bluetooth on most models of Raspberry Pi"
	case number >= 34 && number <= 39:
		return "is wired to Wi-Fi on most models of Raspberry Pi"
	case number >= 48 && number <= 53:
		return "is wired to the SD card on most models of Raspberry Pi"
	}
	return "is not on the header, and serves the Raspberry Pi's own network, power or audio"
}

// header is what each position of the 40-pin header is, from 1.
var header = [...]string{
	"3.3 V", "5 V", "GPIO2", "5 V", "GPIO3", "ground", "GPIO4", "GPIO14", "ground", "GPIO15",
	"GPIO17", "GPIO18", "GPIO27", "ground", "GPIO22", "GPIO23", "3.3 V", "GPIO24", "GPIO10", "ground",
	"GPIO9", "GPIO25", "GPIO11", "GPIO8", "ground", "GPIO7", "GPIO0", "GPIO1", "GPIO5", "ground",
	"GPIO6", "GPIO12", "GPIO13", "ground", "GPIO19", "GPIO16", "GPIO26", "GPIO20", "ground", "GPIO21",
}

// headerHint is a clause for someone who has counted along the header, or "" if there is no such position.
func headerHint(position int) string {
	if position < 1 || position > len(header) {
		return ""
	}
	return fmt.Sprintf("header pin %d is %s; ", position, header[position-1])
}

// isHeader reports whether a chip's label is that of a Raspberry Pi's header. Other makers' labels begin with pinctrl too.
func isHeader(label string) bool {
	return slices.Contains([]string{"pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1"}, strings.ToLower(label))
}

const internalChipJob = "switches the Raspberry Pi's own Wi-Fi, Bluetooth, SD card and power"

// isPiInternal reports whether a label is that of a Raspberry Pi's chip with no line on the header.
// The Pi 5's are known by their addresses, which each kernel puts in the label in its own way.
func isPiInternal(label string) bool {
	return slices.ContainsFunc([]string{"raspberrypi-exp-gpio", "brcmexp-gpio", "brcmvirt-gpio", "7d5085", "7d517c"},
		func(part string) bool { return strings.Contains(strings.ToLower(label), part) })
}
