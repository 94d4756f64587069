package led

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/led/render"
	"agentd/protocol/problem"
)

func validateMulticolor(c *Config) error {
	if used := c.Names.used(); len(used) != 1 || used[0].key != "led" {
		return setting.Errorf("names", `the multicolor driver has one LED; write names: {led: "rgb:status"}, with a name that `+"`ls /sys/class/leds` prints")
	}
	return validateSysfs(c)
}

func multicolorLayout(c *Config) render.Layout {
	return render.Layout{Count: 1, Color: true, Dim: c.Dimmable == nil || *c.Dimmable}
}

func openMulticolor(d *device, c *Config) (Strip, error) {
	colors, err := findColors(d.host, c.Names.LED)
	if err != nil {
		return nil, err
	}
	path := kernelLEDs + c.Names.LED + "/multi_intensity"
	record := ledRecord(c.Names.LED, "multi_intensity")
	former := cmp.Or(d.host.recorded(record), d.host.read(path))
	intensity, err := openForWriting(d, path)
	if err != nil {
		return nil, err
	}
	led, err := openKernelLED(d, c.Names.LED)
	if err != nil {
		return nil, err
	}
	recordUntilClosed(d, record, former)
	// The LED's trigger, which comes back after this, must not show agentd's last colour.
	d.onClose(func() { _, _ = intensity.WriteAt([]byte(former+"\n"), 0) })
	return driver.NewMulticolor(led, intensity, colors), nil
}

func checkMulticolor(h host, c *Config) error {
	_, err := findColors(h, c.Names.LED)
	return cmp.Or(err, checkSysfs(h, c), h.CheckAccess(h.Root+kernelLEDs+c.Names.LED+"/multi_intensity"))
}

// findColors lists a multicolour LED's colours, in the order in which it takes them.
func findColors(h host, name string) ([]string, error) {
	if _, err := findKernelLED(h, name); err != nil {
		return nil, err
	}
	colors := strings.Fields(h.read(kernelLEDs + name + "/multi_index"))
	for _, needed := range []string{"red", "green", "blue"} {
		if !slices.Contains(colors, needed) {
			return nil, problem.NoMulticolor.With(strconv.Quote(name))
		}
	}
	return colors, nil
}
