package pins

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// satellite1Reset holds the Satellite1 HAT's voice processor in reset while it is high. No driver claims it.
const satellite1Reset = 5

// checkDeviceTree refuses a line of a Raspberry Pi's header that an enabled device uses.
// The kernel would hand out the pin of a bus or a serial port, and so cut that off. It does refuse a line that a driver
// has requested, but at boot agentd may come first, and then it is the driver that fails.
func (s System) checkDeviceTree(at place) error {
	controller, err := filepath.EvalSymlinks(s.Root + "/sys/bus/gpio/devices/" + at.chip.name + "/of_node")
	if err != nil {
		return nil //nolint:nilerr // Without a device tree, as in some containers, there is nothing to go by.
	}
	groups, handle := node(controller).groupsMuxing(at.offset), node(controller).cells("phandle")
	links, _ := filepath.Glob(s.Root + "/sys/bus/*/devices/*/of_node")
	for _, link := range links {
		path, err := filepath.EvalSymlinks(link)
		// The controller's own groups are only defaults, for pins that no device has.
		if err != nil || path == controller {
			continue
		}
		device, name := node(path), filepath.Base(path)
		muxes := slices.ContainsFunc(device.cells("pinctrl-0"), func(group uint32) bool { return slices.Contains(groups, group) })
		switch {
		case muxes && strings.HasPrefix(name, "i2s@") && bcm(at.offset).I2S():
			return ErrI2S
		case muxes, len(handle) == 1 && device.requests(handle[0], at.offset):
			return ClaimedError(describeDevice(name))
		case at.offset == satellite1Reset && slices.Contains(device.texts("simple-audio-card,name"), "Satellite1"):
			return ReservedError("GPIO5 is the reset of this Satellite1 HAT, which no board preset fits")
		}
	}
	return nil
}

func describeDevice(name string) string {
	kind, _, _ := strings.Cut(name, "@")
	if known, ok := map[string]string{"serial": "the serial port", "spi": "the SPI bus", "i2c": "the I2C bus"}[kind]; ok {
		return known + " " + name
	}
	return "the device " + name
}

// node is the folder of a device tree's node, with a file for each property.
type node string

func (n node) cells(property string) (cells []uint32) {
	data, _ := os.ReadFile(filepath.Join(string(n), property))
	for ; len(data) >= 4; data = data[4:] {
		cells = append(cells, binary.BigEndian.Uint32(data))
	}
	return cells
}

func (n node) texts(property string) []string {
	data, _ := os.ReadFile(filepath.Join(string(n), property))
	return strings.Split(string(data), "\x00")
}

// groupsMuxing lists the handles of a controller's pin groups that give a line another function than GPIO.
func (n node) groupsMuxing(offset int) (handles []uint32) {
	_ = filepath.WalkDir(string(n), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && node(path).muxes(offset) {
			// A Pi 5's group may have a node for each pin.
			handles = slices.Concat(handles, node(path).cells("phandle"), node(filepath.Dir(path)).cells("phandle"))
		}
		return nil
	})
	return handles
}

// muxes reads both forms of a pin group: Broadcom's, in which functions 0 and 1 are GPIO, and the generic one.
func (n node) muxes(offset int) bool {
	if i := slices.Index(n.cells("brcm,pins"), uint32(offset)); i >= 0 {
		functions := n.cells("brcm,function")
		return len(functions) > 0 && functions[min(i, len(functions)-1)] > 1
	}
	if !slices.Contains(n.texts("pins"), strings.ToLower(string(bcm(offset)))) {
		return false
	}
	function := n.texts("function")[0]
	return function != "" && !strings.HasPrefix(function, "gpio")
}

// requests reports whether a property such as cs-gpios names the line. Each entry is a chip's handle, an offset and flags,
// or else a lone 0.
func (n node) requests(controller uint32, offset int) bool {
	properties, _ := os.ReadDir(string(n))
	for _, property := range properties {
		if !strings.HasSuffix(strings.TrimSuffix(property.Name(), "s"), "gpio") {
			continue
		}
		for cells := n.cells(property.Name()); len(cells) >= 3; {
			switch {
			case cells[0] == 0:
				cells = cells[1:]
			case cells[0] == controller && cells[1] == uint32(offset):
				return true
			default:
				cells = cells[3:]
			}
		}
	}
	return false
}
