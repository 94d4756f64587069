package light

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"agentd/internal/health"
	"agentd/internal/wake"
)

const (
	// settleTime without a change ends a slider drag, which is then written once.
	settleTime = 500 * time.Millisecond
	// An automation that never stops changing the light gets writeBurst writes, and then one each writeInterval.
	writeBurst    = 10
	writeInterval = time.Minute
	// promptWrites of that burst do not wait for settleTime, so that a change outlives a crash right after it.
	promptWrites = 3
)

// Store keeps the Settings in a file. It is safe for concurrent use.
type Store struct {
	path    string
	part    health.Part
	wanted  atomic.Pointer[Settings]
	changed chan struct{}
	stop    context.CancelFunc
	done    chan struct{}
	// written is what a restart would find. Only run uses it.
	written Settings
}

// OpenStore returns the settings saved in dir, or the defaults. It reports a file that it cannot use, and keeps it.
func OpenStore(dir string, part health.Part) (*Store, Settings) {
	ctx, stop := context.WithCancel(context.Background())
	s := &Store{
		path: filepath.Join(dir, "light.json"), part: part,
		changed: make(chan struct{}, 1), stop: stop, done: make(chan struct{}),
	}
	settings := s.load()
	s.written = settings
	// A whole draft is a write that a crash cut short, and so is the newer of the two.
	if draft, err := readFile(s.path + draftSuffix); err == nil {
		settings = draft
		s.wake()
	}
	s.wanted.Store(&settings)
	go s.run(ctx)
	return s, settings
}

// Save writes the settings soon. It never waits for the disk.
func (s *Store) Save(settings Settings) {
	s.wanted.Store(&settings)
	s.wake()
	// On one processor, the write would otherwise begin only after the caller had confirmed the change.
	runtime.Gosched()
}

// Close writes what is not yet written.
func (s *Store) Close() {
	s.stop()
	<-s.done
}

func (s *Store) load() Settings {
	settings, err := readFile(s.path)
	if errors.Is(err, errNewer) {
		// That release finds its file as it left it, and this one keeps its own beside it.
		s.part.Log.Warn(err.Error() + ", and is left as it is")
		s.path = filepath.Join(filepath.Dir(s.path), fmt.Sprintf("light.v%d.json", fileVersion))
		settings, err = readFile(s.path)
	}
	switch {
	case err == nil:
		return settings
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, errDamaged) && os.Rename(s.path, s.path+".damaged") == nil:
		s.part.Fail(&health.Problem{
			Code: "damaged", Message: fmt.Sprintf("%v, so it was set aside as %s.damaged and the light has its defaults", err, s.path),
			Fix: "set the light again",
		})
	default:
		s.part.Fail(s.problem("unreadable", "read", err))
	}
	return Default()
}

func (s *Store) run(ctx context.Context) {
	defer close(s.done)
	defer s.flush()
	writes := rate.NewLimiter(rate.Every(writeInterval), writeBurst)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		}
		if *s.wanted.Load() == s.written {
			continue
		}
		prompt := writes.Tokens() >= writeBurst-promptWrites+1
		if !prompt && !s.settle(ctx) || writes.Wait(ctx) != nil {
			return
		}
		s.flush()
	}
}

// settle waits for the changes to pause, for writeInterval at most. It reports false if ctx ended first.
func (s *Store) settle(ctx context.Context) bool {
	for began := time.Now(); time.Since(began) < writeInterval; {
		select {
		case <-ctx.Done():
			return false
		case <-s.changed:
		case <-time.After(settleTime):
			return true
		}
	}
	return true
}

func (s *Store) flush() {
	settings := *s.wanted.Load()
	if settings == s.written {
		return
	}
	if err := writeFile(s.path, settings); err != nil {
		s.part.Fail(s.problem("unwritable", "saved", err))
		s.wake()
		return
	}
	s.written = settings
	s.part.OK()
}

func (s *Store) wake() {
	wake.Signal(s.changed)
}

func (s *Store) problem(code, verb string, err error) error {
	return &health.Problem{
		Code: code, Message: fmt.Sprintf("the light's settings cannot be %s: %v", verb, err),
		Fix: fmt.Sprintf("let agentd's user write to %s, or set state_dir to a folder where it can", filepath.Dir(s.path)),
	}
}
