package led

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/i2c/i2ctest"

	"agentd/protocol/problem"
	"agentd/state"
)

// line is what was last written at the start of a file that stands for one of the kernel's.
func (pi *fakePi) line(path string) string {
	synctest.Wait()
	first, _, _ := strings.Cut(pi.read(path), "\n")
	return first
}

func (pi *fakePi) addKernelLED(name, highest, triggers string) (folder string) {
	folder = kernelLEDs + name
	pi.write(folder+"/brightness", "1\n")
	pi.write(folder+"/max_brightness", highest+"\n")
	pi.write(folder+"/trigger", triggers+"\n")
	return folder
}

func TestTheACTLEDIsLitForListeningAndGetsItsTriggerBack(t *testing.T) {
	const tree = "/sys/firmware/devicetree/base"
	for _, c := range []struct{ name, block, gpios, dark, lit string }{
		{"Pi 5, Linux 6.6", "/soc/gpio@7d517c00", "\x00\x00\x00\x0a\x00\x00\x00\x09\x00\x00\x00\x01", "1", "0"},
		{"Pi 5, Linux 6.12", "/soc@107c000000/gpio@7d517c00", "\x00\x00\x00\x0a\x00\x00\x00\x09\x00\x00\x00\x01", "1", "0"},
		{"act_led_activelow=off", "/soc/gpio@7d517c00", "\x00\x00\x00\x0a\x00\x00\x00\x09\x00\x00\x00\x00", "0", "1"},
		{"act_led_gpio=9", "/soc/gpio@7d517c00", "\x00\x00\x00\x2e\x00\x00\x00\x09\x00\x00\x00\x01", "0", "1"},
		{"Zero 2 W", "/soc/gpio@7e200000", "\x00\x00\x00\x0a\x00\x00\x00\x1d\x00\x00\x00\x01", "0", "1"},
	} {
		onPi(t, func(t *testing.T, pi *fakePi) {
			pi.write(tree+c.block+"/phandle", "\x00\x00\x00\x0a")
			pi.write(tree+"/leds/led-act/label", "ACT\x00")
			pi.write(tree+"/leds/led-act/gpios", c.gpios)
			act := pi.addKernelLED("ACT", "1", "none timer [mmc0] mmc1")
			assert.False(t, pi.isInverted("PWR"))

			device, err := pi.open(new(valid(t, "board: act")))
			require.NoError(t, err)
			assert.Equal(t, "0", pi.line(act+"/brightness"), "only this ends a trigger")
			device.close()
			pi.write(act+"/trigger", "none timer [mmc0] mmc1\n")

			display := pi.start("board: act")
			assert.Equal(t, c.dark, pi.line(act+"/brightness"), c.name)
			display.Show(scene(state.Listening))
			assert.Equal(t, c.lit, pi.line(act+"/brightness"), c.name)
			display.stop()
			assert.Equal(t, c.dark, pi.line(act+"/brightness"), c.name)
			assert.Equal(t, "mmc0", pi.line(act+"/trigger"))
		})
	}
}

func TestMulticolorLED(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		const config = `{driver: multicolor, names: {led: "rgb:status"}}`
		assert.Contains(t, pi.problem(config).Message, "has no LED named")
		led := pi.addKernelLED("rgb:status", "255", "[none] timer")
		assert.Contains(t, pi.problem(config).Fix, "multi_index")
		pi.write(led+"/multi_index", "green white blue red\n")
		pi.write(led+"/multi_intensity", "1 2 3 4\n")
		assert.Zero(t, pi.problem(config))

		display := pi.start(config)
		assert.Equal(t, "0", pi.line(led+"/brightness"))
		for range 2 {
			display.Show(scene(state.Listening))
			assert.Equal(t, "44 0 255 0", pi.line(led+"/multi_intensity"))
			assert.Equal(t, "255", pi.line(led+"/brightness"))
			display.Show(scene(state.Idle))
			pass(time.Second)
			assert.Equal(t, "0", pi.line(led+"/brightness"))
		}
		display.stop()
		assert.Equal(t, "1 2 3 4", pi.line(led+"/multi_intensity"))
		assert.Equal(t, "[none] timer", pi.line(led+"/trigger"))
	})
}

func TestOffGivesAKernelLEDItsTriggerAndColourBackAfterACrash(t *testing.T) {
	const config, taken = `{driver: multicolor, names: {led: "rgb:status"}}`, "[none] heartbeat"
	for _, c := range []struct{ boot, trigger, intensity string }{
		{"first", "heartbeat", "1 2 3"},
		{"second", taken, "0 0 255"},
	} {
		onPi(t, func(t *testing.T, pi *fakePi) {
			pi.write(bootIDFile, "first\n")
			pi.write(recordFolder+"other", "")
			led := pi.addKernelLED("rgb:status", "255", "none [heartbeat]")
			pi.write(led+"/multi_index", "red green blue\n")
			pi.write(led+"/multi_intensity", "1 2 3\n")
			crashed, err := pi.open(new(valid(t, config)))
			require.NoError(t, err)
			defer crashed.close()
			pi.write(led+"/trigger", taken)
			pi.write(led+"/multi_intensity", "0 0 255\n")

			pi.write(bootIDFile, c.boot)
			require.NoError(t, pi.off(parse(t, config)))
			assert.Equal(t, c.trigger, pi.line(led+"/trigger"))
			assert.Equal(t, c.intensity, pi.line(led+"/multi_intensity"))

			pi.write(led+"/trigger", taken)
			require.NoError(t, pi.off(parse(t, config)))
			assert.Equal(t, taken, pi.line(led+"/trigger"), "a trigger that the user has since ended stays so")
		})
	}
}

func TestPIOStrip(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		const config, count = "{board: pi5-pio, count: 2}", "/sys/bus/platform/drivers/ws2812-pio-rp1/ws2812_pio@4/of_node/rpi,num-leds"
		device := func() []byte {
			synctest.Wait()
			data, err := os.ReadFile(pi.Root + "/dev/leds0")
			require.NoError(t, err)
			return data
		}
		assert.Contains(t, pi.problem(config).Fix, "dtoverlay=ws2812-pio,gpio=4,num_leds=2")
		pi.write("/dev/leds0", "disk")
		require.ErrorIs(t, pi.off(parse(t, config)), problem.NoPIO)
		assert.Equal(t, "disk", string(device()))
		pi.write("/sys/class/ws2812-pio-rp1/leds0/dev", "")
		pi.write(count, "\x00\x00\x00\x3c")
		assert.Contains(t, pi.problem(config).Fix, "set leds.count to 60")
		pi.write(count, "\x00\x00\x00\x02")
		assert.Zero(t, pi.problem(config))

		display := pi.start("{driver: ws2812-pio, count: 2}")
		display.Show(scene(state.Listening))
		assert.Equal(t, []byte{0, 116, 255, 0, 0, 116, 255, 0}, device())
		display.stop()
		assert.Equal(t, make([]byte, 8), device())
	})
}

// fakeI2C answers every address, unless it has an error.
type fakeI2C struct {
	i2ctest.Record
	io.Closer
	err error
}

func (b *fakeI2C) Tx(address uint16, write, read []byte) error {
	if b.err != nil {
		return b.err
	}
	return b.Record.Tx(address, write, read)
}

func TestMarkIIRing(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		assert.Contains(t, pi.problem("driver: sj201").Fix, "do_i2c 0")
		pi.write("/dev/i2c-1", "")
		assert.Zero(t, pi.problem("driver: sj201"))

		bus := &fakeI2C{Closer: io.NopCloser(nil), err: syscall.EREMOTEIO}
		pi.openI2C = func(number int) (i2c.BusCloser, error) {
			assert.Equal(t, 1, number)
			return bus, nil
		}
		assert.ErrorContains(t, pi.off(parse(t, "board: mycroft-mark2")), "revision 10")

		bus.err = nil
		display := pi.start("driver: sj201")
		bus.Ops = nil
		display.Show(scene(state.Listening))
		synctest.Wait()
		blue := []byte{0, 0x2c, 0xff}
		assert.Equal(t, []i2ctest.IO{
			{Addr: 4, W: slices.Concat([]byte{0}, bytes.Repeat(blue, 10))},
			{Addr: 4, W: slices.Concat([]byte{10}, blue, blue)},
		}, bus.Ops)
		display.Show(scene(state.Thinking))
		pass(10 * time.Second)
		assert.LessOrEqual(t, len(bus.Ops), 2*(200+2))
	})
}

func TestACappedRingStillBreathesInBlue(t *testing.T) {
	onPi(t, func(t *testing.T, pi *fakePi) {
		display := pi.start("{board: respeaker-4mic, max_current_ma: 100}")
		display.Show(scene(state.Listening))
		pass(5 * time.Second)
		var blues []byte
		for _, op := range pi.spi.Ops[1:] {
			blue, green, red := op.W[5], op.W[6], op.W[7]
			assert.LessOrEqual(t, 12*(1+20*float64(blue+green+red)/255), 100.0)
			assert.InDelta(t, 0x2c/255.0, float64(green)/float64(blue), 0.02)
			blues = append(blues, blue)
		}
		assert.Greater(t, slices.Max(blues), byte(70), "it uses what it may")
		assert.Less(t, slices.Min(blues), slices.Max(blues)/10*8)
	})
}

func TestRefusalsOfStrips(t *testing.T) {
	for text, want := range map[string]string{
		"{driver: ws2812, count: 60, max_current_ma: 2}":     "max_current_ma: 2 is too little for 60 LEDs to show their colours; give at least 180",
		"{driver: sj201, max_current_ma: -1}":                "max_current_ma: -1 is too little",
		"{board: aiy-v1, max_current_ma: 100}":               "max_current_ma: this needs the driver apa102",
		"{driver: sj201, count: 102}":                        "count: the SJ201's ring has 12 LEDs",
		"{driver: sj201, i2c: /dev/spidev0.0}":               `i2c: "/dev/spidev0.0" is not an I2C device`,
		"driver: ws2812-pio":                                 "count: missing",
		"{board: pi5-pio, path: leds0}":                      `path: "leds0" is not a device`,
		"{board: pi5-pio, path: /dev/..}":                    `path: "/dev/.." is not a device`,
		"driver: multicolor":                                 "names: the multicolor driver has one LED",
		"{driver: multicolor, names: {listening: a}}":        "names: the multicolor driver has one LED",
		"{driver: multicolor, names: {led: ../a}}":           `names.led: "../a" is not an LED's name`,
		"{driver: wled, count: 3}":                           "host: the wled driver needs one",
		"{driver: wled, host: wled.local}":                   "count: missing",
		"{driver: wled, count: 3, host: 'http://wled/'}":     "without http://",
		"{driver: wled, count: 3, host: 'wled.local:0'}":     "is not a name or an address",
		"{driver: wled, count: 3, host: ':21324'}":           "is not a name or an address",
		"{driver: wled, count: 3, host: \"a.local\\nHELP\"}": "host: this is not a name",
	} {
		cfg := parse(t, text)
		assert.ErrorContains(t, cfg.Validate(), want, text)
	}
	for _, host := range []string{"' WLED-3f2a.Local '", "192.0.2.7", "'192.0.2.7:4048'", "'2001:db8::1'", "'[2001:db8::1]:21324'"} {
		valid(t, "{driver: wled, count: 3, host: "+host+"}")
	}
	assert.Zero(t, *valid(t, "{board: pi5-pio, max_current_ma: 0}").MaxCurrentMA)
}
