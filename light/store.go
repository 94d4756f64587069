package light

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/internal/wake"
	"agentd/protocol/problem"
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

// Store keeps the Settings in a file. It is a retry.Task, and Save may be called while it runs.
type Store struct {
	path    string
	part    health.Part
	wanted  atomic.Pointer[Settings]
	changed chan struct{}
	writes  *rate.Limiter
	// written is what a restart would find.
	written Settings
}

// OpenStore returns the settings saved in dir, or the defaults. It reports a file that it cannot use, and keeps it.
func OpenStore(dir string, part health.Part) (*Store, Settings) {
	s := &Store{
		path: filepath.Join(dir, "light.json"), part: part,
		changed: make(chan struct{}, 1), writes: rate.NewLimiter(rate.Every(writeInterval), writeBurst),
	}
	s.written = s.load()
	// A whole draft is a write that a crash cut short, and so is the newer of the two.
	settings, err := readFile(s.path + draftSuffix)
	if err != nil {
		settings = s.written
	}
	s.Save(settings)
	return s, settings
}

// Save has Run write the settings soon. It never waits for the disk.
func (s *Store) Save(settings Settings) {
	s.wanted.Store(&settings)
	wake.Signal(s.changed)
}

// Run writes each change until a write fails. When ctx ends, it writes what is not yet written.
func (s *Store) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		if *s.wanted.Load() == s.written {
			select {
			case <-ctx.Done():
			case <-s.changed:
			}
			continue
		}
		if s.writes.Tokens() < writeBurst-promptWrites+1 {
			s.settle(ctx)
		}
		if s.writes.Wait(ctx) != nil {
			break
		}
		if err := s.flush(); err != nil {
			return err
		}
	}
	if err := s.flush(); err != nil {
		s.part.Log.Warn(err.Error()) // The supervisor reports nothing once ctx has ended.
	}
	return nil
}

// Policy retries at once, because Run spaces out the writes itself.
func (s *Store) Policy() retry.Policy { return retry.Policy{} }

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
		s.part.Fail(problem.LightDamaged.With(err.Error(), s.path+".damaged"))
	default:
		s.part.Fail(problem.LightUnreadable.With(err.Error(), filepath.Dir(s.path)))
	}
	return Default()
}

// settle waits for the changes to pause, for writeInterval at most.
func (s *Store) settle(ctx context.Context) {
	for began := time.Now(); time.Since(began) < writeInterval; {
		select {
		case <-s.changed:
		case <-time.After(settleTime):
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store) flush() error {
	settings := *s.wanted.Load()
	if settings == s.written {
		return nil
	}
	if err := writeFile(s.path, settings); err != nil {
		return problem.LightUnwritable.With(err.Error(), filepath.Dir(s.path))
	}
	s.written = settings
	s.part.OK()
	return nil
}
