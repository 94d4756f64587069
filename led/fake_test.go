package led

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.yaml.in/yaml/v3"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"
	"periph.io/x/conn/v3/physic"
	"periph.io/x/conn/v3/spi"
	"periph.io/x/conn/v3/spi/spitest"

	"agentd/internal/health"
	"agentd/internal/pins"
	"agentd/internal/retry"
	"agentd/light"
	"agentd/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func parse(t *testing.T, text string) (cfg Config) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &cfg))
	return cfg
}

func scene(s state.State) Scene { return Scene{State: s, Light: light.Default()} }

func newBoard() *health.Board { return health.NewBoard(slog.New(slog.DiscardHandler)) }

func codes(board *health.Board) (codes []string) {
	for _, problem := range board.Problems() {
		codes = append(codes, problem.Code)
	}
	return codes
}

// pass lets virtual time go by.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// fakePi has periph's fake pins and SPI port, and a folder for the kernel's files.
type fakePi struct {
	host
	t     *testing.T
	board *health.Board
	lines [28]fakeLine
	spi   fakePort
}

type fakeLine struct {
	gpiotest.Pin
	open bool
}

func (l *fakeLine) Close() { l.open = false }

type fakePort struct {
	spitest.Record
	device [2]int
	clock  physic.Frequency
	mode   spi.Mode
}

func (p *fakePort) Connect(clock physic.Frequency, mode spi.Mode, bits int) (spi.Conn, error) {
	p.clock, p.mode, p.Initialized = clock, mode, false
	return p.Record.Connect(clock, mode, bits)
}

func newFakePi(t *testing.T) *fakePi {
	pi := &fakePi{t: t, board: newBoard()}
	pi.Root = t.TempDir()
	pi.openPin = func(pin pins.Pin) (pins.Line, error) {
		line := &pi.lines[pin.Number()]
		line.open = true
		return line, nil
	}
	pi.openSPI = func(bus, chipSelect int) (spi.PortCloser, error) {
		pi.spi.device = [2]int{bus, chipSelect}
		return &pi.spi, nil
	}
	return pi
}

// running is a supervised Display. stop returns once it has ended.
type running struct {
	*Display
	stop func()
}

func run(tb testing.TB, display *Display) running {
	ctx, cancel := context.WithCancel(tb.Context())
	var supervisor sync.WaitGroup
	supervisor.Go(func() { retry.Supervise(ctx, display, display.health) })
	stop := func() {
		cancel()
		supervisor.Wait()
	}
	tb.Cleanup(stop)
	return running{display, stop}
}

func (pi *fakePi) start(config string) running {
	display := run(pi.t, newDisplay(parse(pi.t, config), pi.open, pi.board.Part("leds")))
	synctest.Wait()
	return display
}

// high lists the pins that are high.
func (pi *fakePi) high() (numbers []int) {
	synctest.Wait()
	for i := range pi.lines {
		if pi.lines[i].Read() == gpio.High {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// watch lists each set of high pins that follows a different one.
func (pi *fakePi) watch(length time.Duration) (seen [][]int) {
	for range length / (10 * time.Millisecond) {
		seen = append(seen, pi.high())
		time.Sleep(10 * time.Millisecond)
	}
	return slices.CompactFunc(seen, slices.Equal)
}

func (pi *fakePi) write(path, text string) {
	require.NoError(pi.t, os.MkdirAll(filepath.Dir(pi.Root+path), 0o755))
	require.NoError(pi.t, os.WriteFile(pi.Root+path, []byte(text), 0o644))
}

// fakeStrip keeps what it is given, or does whatever its fault does.
type fakeStrip struct {
	mu     sync.Mutex
	frames []Frame
	fault  func() error
}

func (s *fakeStrip) Write(frame Frame) error {
	s.mu.Lock()
	fault := s.fault
	s.mu.Unlock()
	if fault != nil {
		if err := fault(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frames = append(s.frames, slices.Clone(frame))
	return nil
}

func (s *fakeStrip) fail(fault func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// take returns the frames written since the last take.
func (s *fakeStrip) take() []Frame {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	frames := s.frames
	s.frames = nil
	return frames
}
