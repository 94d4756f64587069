package pins

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNormalize(t *testing.T) {
	for pin, want := range map[Pin]Pin{
		"GPIO17": "GPIO17", "gpio17": "GPIO17", "17": "GPIO17", "BCM 4": "GPIO4", "GPIO05": "GPIO5", " 27 ": "GPIO27",
		"": "", "None": None, "false": None,
		"gpiochip1:12": "gpiochip1:12", "/dev/gpiochip1:012": "gpiochip1:12", "GPIOchip1 : 12": "gpiochip1:12", "1:12": "gpiochip1:12",
		"pinctrl-rp1:17": "GPIO17", "INT34C6:00:7": "INT34C6:00:7", "gpio3:GPIO17": "gpio3:GPIO17", "pinctrl-rockchip:37": "pinctrl-rockchip:37",
		"PIN_11": "PIN_11", "P8_07": "P8_07", "GPIO1_A4": "GPIO1_A4", "GPIOX_3": "GPIOX_3", "PQ.06": "PQ.06", "User LED": "User LED",
	} {
		for range 2 {
			require.NoError(t, pin.Normalize("pin"))
			assert.Equal(t, want, pin)
		}
	}
}

func TestWhatIsNotAPin(t *testing.T) {
	for _, pin := range []Pin{
		"GPIO", "-1", "58", "1.5", "0x11", "gpio17x", "GPIO17 GPIO27", "17,27", "true", "99999999999999999999", "a\x1b[2J", "a\nb",
		"gpiochip1", "gpiochip1 12", "/dev/gpiochip1", "gpiochip1:", ":12", "gpiochip1:-1", "gpiochip1:70000", Pin(strings.Repeat("x", 32)),
	} {
		assert.ErrorContains(t, pin.Normalize("pin"), "is not a pin; write a Raspberry Pi's BCM number", pin)
	}
}

func TestAPisOwnPinsAreRefusedOnAnyMachine(t *testing.T) {
	for pin, want := range map[Pin]string{
		"37":                        "pin: GPIO37 is wired to Wi-Fi on most models of Raspberry Pi; header pin 37 is GPIO26; choose one of GPIO4 to GPIO27",
		"GPIO48":                    "pin: GPIO48 is wired to the SD card on most models of Raspberry Pi; choose one of GPIO4 to GPIO27",
		"GPIO3":                     "the I2C bus on which an audio HAT sets up its codec",
		"0":                         "EEPROM; choose",
		"bcm31":                     "Bluetooth on most models of Raspberry Pi; header pin 31 is GPIO6",
		"39":                        "header pin 39 is ground",
		"40":                        "is not on the header, and serves the Raspberry Pi's own network, power or audio; header pin 40 is GPIO21",
		"pin 11":                    `"pin 11" is not a pin; header pin 11 is GPIO17; write`,
		"BOARD7":                    "header pin 7 is GPIO4",
		"pinctrl-bcm2711:35":        "Wi-Fi",
		"raspberrypi-exp-gpio:1":    "own Wi-Fi, Bluetooth, SD card and power",
		"gpio-brcmstb@107d508500:2": "own Wi-Fi, Bluetooth, SD card and power",
	} {
		assert.ErrorContains(t, pin.Normalize("pin"), want)
	}
	for number := range 100 {
		pin := Pin(fmt.Sprint(number))
		assert.Equal(t, number >= 4 && number <= 27, pin.Normalize("pin") == nil, number)
	}
}

func TestTheHeaderHasEachOfItsGPIOsOnce(t *testing.T) {
	require.Len(t, header, 40)
	for number := range 28 {
		assert.Equal(t, 1, strings.Count(strings.Join(header[:], ",")+",", string(bcm(number))+","), number)
	}
}
