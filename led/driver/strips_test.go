package driver_test

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/led/driver"
	"agentd/led/render"
)

// writes keeps what is written to a bus, or to the start of a file.
type writes []string

func (w *writes) Tx(data, _ []byte) error {
	*w = append(*w, string(data))
	return nil
}

func (w *writes) WriteAt(data []byte, offset int64) (int, error) {
	if offset != 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), w.Tx(data, nil)
}

func TestSJ201Wire(t *testing.T) {
	frame := make(render.Frame, 12)
	frame[0], frame[9], frame[10], frame[11] = render.Pixel{R: 1, G: 2, B: 3}, render.Pixel{B: 4}, render.Pixel{R: 5}, render.Pixel{G: 6}
	var bus writes
	require.NoError(t, driver.NewSJ201(&bus).Write(frame))
	assert.Equal(t, writes{"\x00\x01\x02\x03" + string(make([]byte, 26)) + "\x04", "\x0a\x05\x00\x00\x00\x06\x00"}, bus)
}

func TestMulticolorSetsItsColourBeforeItLights(t *testing.T) {
	var files writes
	led := driver.NewMulticolor(&driver.Kernel{Brightness: &files, Max: 100}, &files, []string{"blue", "red", "green"})
	for _, pixel := range []render.Pixel{{R: 128, G: 1}, {B: 255}, {}} {
		require.NoError(t, led.Write(render.Frame{pixel}))
	}
	assert.Equal(t, writes{"0 51 1\n", "100\n", "100 0 0\n", "0\n"}, files)
}

func TestPIOUndoesTheKernelsGamma(t *testing.T) {
	var device writes
	pio := driver.NewPIO(&device, 1)
	require.NoError(t, pio.Write(render.Frame{{R: 1, G: 128, B: 255}}))
	assert.Equal(t, writes{"\x1c\xbb\xff\x00"}, device)
	for light := range 256 {
		require.NoError(t, pio.Write(render.Frame{{R: uint8(light)}}))
		given := int(255 * math.Pow(float64(device[len(device)-1][0])/255, 1/0.45))
		assert.True(t, given <= light && given >= light-2 && (given > 0) == (light > 0), "%d gives %d", light, given)
	}
}

type lastFrame struct{ render.Frame }

func (l *lastFrame) Write(frame render.Frame) error {
	l.Frame = slices.Clone(frame)
	return nil
}

func TestCappedHoldsTheCurrentAndKeepsThePicture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		frame := make(render.Frame, 1+random.IntN(60))
		milliamps := len(frame) * (driver.LeastMilliamps + random.IntN(1+random.IntN(70)))
		top := 1 + random.IntN(256)
		level := func() uint8 { return uint8(min(255, random.IntN(2*top)) * min(1, random.IntN(6))) }
		for i := range frame {
			frame[i] = render.Pixel{R: level(), G: level(), B: level()}
		}
		var out lastFrame
		require.NoError(t, driver.NewCapped(&out, len(frame), milliamps).Write(frame))

		var drawn float64
		for i, got := range out.Frame {
			drawn += 1 + 20*(float64(got.R)+float64(got.G)+float64(got.B))/255
			want := frame[i]
			require.Equal(t, want == render.Pixel{}, got == render.Pixel{})
			scale := float64(max(got.R, got.G, got.B)) / float64(max(want.R, want.G, want.B, 1))
			require.InDeltaSlice(t, []float64{scale * float64(want.R), scale * float64(want.G), scale * float64(want.B)}, []uint8{got.R, got.G, got.B}, 1)
		}
		require.LessOrEqual(t, drawn, float64(milliamps))
	}
}

func TestCappedLeavesAloneWhatFits(t *testing.T) {
	for milliamps, pixel := range map[int]render.Pixel{260: {R: 255}, 100: {R: 9, G: 9, B: 9}, math.MaxInt: {R: 255, G: 255, B: 255}} {
		var out lastFrame
		frame := slices.Repeat(render.Frame{pixel}, 12)
		require.NoError(t, driver.NewCapped(&out, 12, milliamps).Write(frame))
		assert.Equal(t, frame, out.Frame)
	}
}

func (nowhere) WriteAt(data []byte, _ int64) (int, error) { return len(data), nil }

type namedStrip struct {
	name  string
	count int
	driver.Strip
}

func encoders() []namedStrip {
	kernel := &driver.Kernel{Brightness: nowhere{}, Max: 255}
	return []namedStrip{
		{"apa102", 60, driver.NewAPA102(nowhere{}, 60, "bgr")},
		{"ws2812", 60, driver.NewWS2812(nowhere{}, 60, "grb")},
		{"ws2812-capped", 60, driver.NewCapped(driver.NewWS2812(nowhere{}, 60, "grb"), 60, 500)},
		{"sk6812", 60, driver.NewSK6812(nowhere{}, 60, "grbw")},
		{"ws2812-pio", 60, driver.NewPIO(nowhere{}, 60)},
		{"wled", 60, driver.NewWLED(io.Discard, 60)},
		{"sj201", 12, driver.NewSJ201(nowhere{})},
		{"multicolor", 1, driver.NewMulticolor(kernel, nowhere{}, []string{"red", "green", "blue"})},
		{"sysfs", 1, driver.NewChannels([]driver.Wire{{Channel: kernel, Color: 'r'}})},
		{"file", 60, driver.NewLines(io.Discard, 60)},
	}
}

// writer returns a function that writes a bright frame, which differs from the last.
func (s namedStrip) writer() func() {
	frame := slices.Repeat(render.Frame{{R: 40, G: 200, B: 255}}, s.count)
	return func() {
		frame[0].R = ^frame[0].R
		_ = s.Write(frame)
	}
}

func TestEncodersDoNotAllocate(t *testing.T) {
	for _, strip := range encoders() {
		assert.Zero(t, testing.AllocsPerRun(20, strip.writer()), strip.name)
	}
}

// BenchmarkFrame is a driver's own work for a frame, without the bus.
func BenchmarkFrame(b *testing.B) {
	for _, strip := range encoders() {
		b.Run(strip.name, func(b *testing.B) {
			write := strip.writer()
			for b.Loop() {
				write()
			}
		})
	}
}
