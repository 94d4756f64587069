package driver_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"
	"periph.io/x/conn/v3/spi"
	"periph.io/x/conn/v3/spi/spitest"

	"agentd/led"
	"agentd/led/driver"
	"agentd/led/render"
)

// wireBytes returns the one SPI transfer that a driver makes for a frame.
func wireBytes[S led.Strip](t *testing.T, build func(driver.Bus, int, string) S, order string, frame render.Frame) []byte {
	t.Helper()
	var port spitest.Record
	bus, err := port.Connect(driver.APA102Clock, spi.Mode0, 8)
	require.NoError(t, err)
	require.NoError(t, build(bus, len(frame), order).Write(frame))
	require.Len(t, port.Ops, 1)
	return port.Ops[0].W
}

func TestAPA102Wire(t *testing.T) {
	frame := render.Frame{{R: 1, G: 2, B: 3}, {R: 0xff}}
	assert.Equal(t, []byte{0, 0, 0, 0, 0xff, 3, 2, 1, 0xff, 0, 0, 0xff, 0, 0, 0, 0, 0}, wireBytes(t, driver.NewAPA102, "bgr", frame))
	assert.Equal(t, []byte{0, 0, 0, 0, 0xff, 1, 3, 2, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0}, wireBytes(t, driver.NewAPA102, "rbg", frame))
}

func TestAPA102TailReachesTheLastLED(t *testing.T) {
	wire := wireBytes(t, driver.NewAPA102, "bgr", make(render.Frame, 144))
	assert.Equal(t, make([]byte, 4+9), wire[4+4*144:])
}

func padded(data ...byte) []byte { return slices.Concat(make([]byte, 32), data, make([]byte, 120)) }

func TestWS2812Wire(t *testing.T) {
	assert.Equal(t, padded(
		0x88, 0x8e, 0xe8, 0xee, // green 0x1b
		0xe8, 0x88, 0x88, 0x88, // red 0x80
		0xee, 0xee, 0xee, 0xee, // blue 0xff
	), wireBytes(t, driver.NewWS2812, "grb", render.Frame{{R: 0x80, G: 0x1b, B: 0xff}}))
}

func TestSK6812MovesWhatTheColoursShareToWhite(t *testing.T) {
	assert.Equal(t, padded(
		0x88, 0x88, 0x88, 0x8c, // green 0x01
		0xc8, 0x88, 0x88, 0x88, // red 0x80
		0x88, 0x88, 0x88, 0x88, // blue 0
		0x88, 0x88, 0xcc, 0xcc, // white 0x0f
	), wireBytes(t, driver.NewSK6812, "grbw", render.Frame{{R: 0x8f, G: 0x10, B: 0x0f}}))
}

func TestTheLongestFrameFitsOneTransfer(t *testing.T) {
	longest := led.Config{Driver: "sk6812", Count: 1000}
	for longest.Validate() != nil {
		longest.Count--
	}
	assert.LessOrEqual(t, len(wireBytes(t, driver.NewSK6812, "grbw", make(render.Frame, longest.Count))), 4096)
}

// probe is a pin that tells of each change.
type probe struct {
	gpiotest.Pin
	changed func(gpio.Level) error
}

func (p *probe) Out(level gpio.Level) error { return errors.Join(p.Pin.Out(level), p.changed(level)) }

func TestBitBangIsSampledOnTheRisingEdge(t *testing.T) {
	var bits []byte
	data := &gpiotest.Pin{L: gpio.High}
	clock := &probe{changed: func(level gpio.Level) error {
		if level == gpio.High {
			bits = append(bits, map[gpio.Level]byte{gpio.Low: '0', gpio.High: '1'}[data.Read()])
		}
		return nil
	}}
	require.NoError(t, driver.BitBang{Data: data, Clock: clock}.Tx([]byte{0x35, 0xc1}, nil))
	assert.Equal(t, "0011010111000001", string(bits))
	assert.Equal(t, gpio.Low, clock.Read())

	clock.changed = func(gpio.Level) error { return io.ErrClosedPipe }
	assert.ErrorIs(t, driver.BitBang{Data: data, Clock: clock}.Tx([]byte{0}, nil), io.ErrClosedPipe)
}

func TestChannelsDarkenBeforeLightingAndSkipTheUnchanged(t *testing.T) {
	var changes []string
	var wires []driver.Wire
	for i := range 3 {
		pin := &probe{changed: func(level gpio.Level) error {
			changes = append(changes, fmt.Sprint(i, " ", level))
			return nil
		}}
		wires = append(wires, driver.Wire{Channel: driver.Pin{Out: pin}, Pixel: i, Color: 'r'})
	}
	channels := driver.NewChannels(wires)
	require.NoError(t, channels.Write(render.Frame{{}, {}, render.Pixel{R: 255, G: 255, B: 255}}))
	require.NoError(t, channels.Write(render.Frame{render.Pixel{R: 255, G: 255, B: 255}, {}, {}}))
	assert.Equal(t, []string{"0 Low", "1 Low", "2 High", "2 Low", "0 High"}, changes)
}

func TestKernelScalesToMaxBrightness(t *testing.T) {
	for _, c := range []struct {
		highest int
		level   uint8
		want    string
	}{{255, 0, "0\n"}, {255, 77, "77\n"}, {1, 1, "1\n"}, {100, 128, "51\n"}, {4095, 255, "4095\n"}} {
		file, err := os.Create(filepath.Join(t.TempDir(), "brightness"))
		require.NoError(t, err)
		require.NoError(t, (&driver.Kernel{Brightness: file, Max: c.highest}).Set(c.level))
		file.Close()
		text, err := os.ReadFile(file.Name())
		require.NoError(t, err)
		assert.Equal(t, c.want, string(text))
	}
}

func TestLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		lines := driver.NewLines(&out, 2)
		require.NoError(t, lines.Write(render.Frame{{R: 0xff, G: 0x0a}, {}}))
		time.Sleep(time.Millisecond)
		require.NoError(t, lines.Write(render.Frame{{}, {B: 1}}))
		assert.Equal(t, "946684800000000000 ff0a00 000000\n946684800001000000 000000 000001\n", out.String())
	})
}

func TestTerminal(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, driver.Terminal{Out: &out, End: "\r"}.Write(render.Frame{{R: 255, G: 56}, {}}))
	assert.Equal(t, "\x1b[38;2;255;128;0m● \x1b[90m○\x1b[0m\r", out.String())
}

type nowhere struct{}

func (nowhere) Tx(_, _ []byte) error { return nil }

func TestWritesDoNotAllocate(t *testing.T) {
	frame := make(render.Frame, 12)
	for _, strip := range []led.Strip{
		driver.NewAPA102(nowhere{}, 12, "bgr"), driver.NewSK6812(nowhere{}, 12, "grbw"), driver.NewLines(io.Discard, 12),
		driver.NewChannels([]driver.Wire{{Channel: driver.Pin{Out: &gpiotest.Pin{}}, Color: 'r'}}),
	} {
		assert.Zero(t, testing.AllocsPerRun(20, func() {
			frame[0].R = ^frame[0].R
			_ = strip.Write(frame)
		}), "%T", strip)
	}
}
