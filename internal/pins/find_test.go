package pins

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// machine is a folder for the kernel's files, and stand-ins for its chips. A chip without a label is kept from this user.
type machine struct {
	System
	t     *testing.T
	chips map[string]chip
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, chips: map[string]chip{}}
	m.System = System{Root: t.TempDir(), readChip: func(path string) (chip, error) {
		found := m.chips[filepath.Base(path)]
		if found.path = path; found.label == "" {
			return chip{}, fs.ErrPermission
		}
		return found, nil
	}}
	return m
}

func (m *machine) plug(name, label string, lineNames map[int]string) {
	lines := make([]lineInfo, 54)
	for offset, lineName := range lineNames {
		lines[offset].name = lineName
	}
	m.chips[name] = chip{name: name, label: label, lines: lines}
	create(m.t, m.Root+"/dev/"+name, "")
}

// expect takes each pin's place, or a part of why it is refused.
func (m *machine) expect(want map[Pin]string) {
	m.t.Helper()
	for pin, text := range want {
		if at, err := m.find(pin); err != nil {
			assert.ErrorContains(m.t, err, text, pin)
		} else {
			assert.Equal(m.t, text, at.String(), pin)
		}
	}
}

const treeRoot = "/sys/firmware/devicetree/base/"

// describe writes a node's properties, given as pairs of a name and its bytes.
func (m *machine) describe(path string, properties ...string) {
	for i := 0; i < len(properties); i += 2 {
		create(m.t, m.Root+treeRoot+path+"/"+properties[i], properties[i+1])
	}
}

// enable makes the device that the kernel makes of a node that is not disabled.
func (m *machine) enable(device, path string) {
	folder := m.Root + "/sys/bus/" + device
	require.NoError(m.t, os.MkdirAll(folder, 0o755))
	require.NoError(m.t, os.Symlink(m.Root+treeRoot+path, folder+"/of_node"))
}

func newPi(t *testing.T, label string) *machine {
	m := newMachine(t)
	m.plug("gpiochip0", label, map[int]string{3: "SCL1", 4: "GPIO_GCLK", 14: "TXD1", 34: "SD1_CLK"})
	m.chips["gpiochip4"] = m.chips["gpiochip0"]
	create(t, m.Root+"/dev/gpiochip4", "")
	m.describe("gpio", "phandle", "\x00\x00\x00\x06")
	m.enable("gpio/devices/gpiochip0", "gpio")
	return m
}

func TestLinesOfAnyBoard(t *testing.T) {
	m := newMachine(t)
	m.expect(map[Pin]string{"GPIO17": ErrNoHeader.Error(), "PIN_11": ErrNoChip.Error()})
	m.plug("gpiochip0", "pinctrl-rockchip", map[int]string{3: "PIN_11", 5: "LED", 9: "GPIO17"})
	m.expect(map[Pin]string{"gpiochip1:12": ErrNoChip.Error()})
	m.plug("gpiochip1", "INT34C6:00", map[int]string{7: "LED"})
	m.chips["gpiochip1"].lines[8].holder = "regulator"
	m.chips["gpiochip1"].lines[9].holder = "agentd@412"
	m.expect(map[Pin]string{
		"gpiochip1:12": "gpiochip1:12", "int34c6:00:12": "gpiochip1:12", "pin_11": "gpiochip0:3", "gpiochip0:37": "gpiochip0:37",
		"gpiochip1:LED": "gpiochip1:7", "gpiochip0:GPIO17": "gpiochip0:9", "gpiochip1:9": "gpiochip1:9",
		"GPIO17": ErrNoHeader.Error(), "gpiochip1:54": ErrNoSuchPin.Error(), "PIN_12": ErrNoSuchPin.Error(),
		"LED": "matches both gpiochip0:5 and gpiochip1:7", "gpiochip1:8": `"regulator" holds it`,
	})
	m.plug("gpiochip2", "", nil)
	m.expect(map[Pin]string{"gpiochip2:1": "may not use " + m.Root + "/dev/gpiochip2", "PIN_11": "gpiochip0:3"})
}

func TestAPisOwnLinesCannotBeReachedInAnotherWay(t *testing.T) {
	m := newPi(t, "pinctrl-bcm2835")
	m.plug("gpiochip1", "raspberrypi-exp-gpio", map[int]string{1: "WL_ON"})
	m.plug("gpiochip2", "mcp23017", nil)
	m.expect(map[Pin]string{
		"GPIO17": "gpiochip0:17", "gpiochip4:17": "gpiochip0:17", "GPIO_GCLK": "gpiochip0:4", "gpiochip2:3": "gpiochip2:3",
		"gpiochip0:37": "GPIO37 is wired to Wi-Fi", "gpiochip4:48": "SD card", "SD1_CLK": "Wi-Fi", "pinctrl-bcm2835:SCL1": "codec",
		"WL_ON": "own Wi-Fi", "gpiochip1:4": "own Wi-Fi",
	})
}

func TestPinsOfEnabledDevicesAreRefused(t *testing.T) {
	m := newPi(t, "pinctrl-bcm2711")
	m.describe("gpio", "pinctrl-0", "\x00\x00\x00\x13")
	m.describe("gpio/alt0", "phandle", "\x00\x00\x00\x13", "brcm,pins", "\x00\x00\x00\x04", "brcm,function", "\x00\x00\x00\x04")
	m.describe("gpio/uart", "phandle", "\x00\x00\x00\x10", "brcm,pins", "\x00\x00\x00\x0e\x00\x00\x00\x0f", "brcm,function", "\x00\x00\x00\x02")
	m.describe("gpio/i2s", "phandle", "\x00\x00\x00\x11", "brcm,pins", "\x00\x00\x00\x12\x00\x00\x00\x15", "brcm,function", "\x00\x00\x00\x04")
	m.describe("gpio/spi", "phandle", "\x00\x00\x00\x12", "brcm,pins", "\x00\x00\x00\x0a\x00\x00\x00\x16", "brcm,function", "\x00\x00\x00\x04\x00\x00\x00\x01")
	m.describe("serial@7e215040", "pinctrl-0", "\x00\x00\x00\x10")
	m.describe("i2s@7e203000", "pinctrl-0", "\x00\x00\x00\x11")
	m.describe("spi@7e204000", "pinctrl-0", "\x00\x00\x00\x12",
		"cs-gpios", "\x00\x00\x00\x00"+"\x00\x00\x00\x07\x00\x00\x00\x06\x00\x00\x00\x11"+"\x00\x00\x00\x06\x00\x00\x00\x08\x00\x00\x00\x01")
	m.describe("voicehat-codec", "sdmode-gpios", "\x00\x00\x00\x06\x00\x00\x00\x10\x00\x00\x00\x00")
	m.describe("sound", "simple-audio-card,name", "Satellite1\x00")
	for _, pin := range []Pin{"GPIO5", "GPIO8", "GPIO10", "GPIO14", "GPIO16", "GPIO18"} {
		_, err := m.find(pin)
		require.NoError(t, err, "its device is disabled")
	}
	for _, name := range []string{"serial@7e215040", "i2s@7e203000", "spi@7e204000", "voicehat-codec", "sound"} {
		m.enable("platform/devices/"+name, name)
	}
	m.expect(map[Pin]string{
		"GPIO15": "the serial port serial@7e215040 uses it", "TXD1": "the serial port", "GPIO18": ErrI2S.Error(), "gpiochip0:21": ErrI2S.Error(),
		"GPIO10": "the SPI bus", "GPIO8": "the SPI bus", "GPIO16": "the device voicehat-codec", "GPIO5": "reset of this Satellite1",
		"GPIO4": "gpiochip0:4", "GPIO6": "gpiochip0:6", "GPIO17": "gpiochip0:17", "GPIO22": "gpiochip0:22",
	})
}

func TestPinGroupsOfAPi5(t *testing.T) {
	m := newPi(t, "pinctrl-rp1")
	m.describe("gpio/uart", "phandle", "\x00\x00\x00\x10")
	m.describe("gpio/uart/pin_txd", "function", "uart0\x00", "pins", "gpio14\x00")
	m.describe("gpio/uart/wake", "function", "gpio\x00", "pins", "gpio17\x00")
	m.describe("gpio/i2s", "phandle", "\x00\x00\x00\x11", "function", "i2s0\x00", "pins", "gpio18\x00gpio19\x00")
	m.describe("serial@30000", "pinctrl-0", "\x00\x00\x00\x10")
	m.describe("i2s@a0000", "pinctrl-0", "\x00\x00\x00\x11")
	m.enable("amba/devices/serial", "serial@30000")
	m.enable("platform/devices/i2s", "i2s@a0000")
	m.expect(map[Pin]string{"GPIO14": "the serial port", "GPIO19": ErrI2S.Error(), "GPIO17": "gpiochip0:17"})
}

func TestTwoSpellingsOfALineAreNotBothOpened(t *testing.T) {
	m := newPi(t, "pinctrl-bcm2835")
	held.Store("gpiochip0:4", Pin("GPIO4"))
	defer held.Clear()
	for _, pin := range []Pin{"gpiochip4:4", "GPIO_GCLK"} {
		_, err := m.Open(pin)
		assert.ErrorContains(t, err, "agentd has that line already, as GPIO4")
	}
}
