package light

import (
	"context"
	"errors"
	"fmt"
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
	// refused is what the folder last would not take. It is not tried again until the store stops.
	refused *Settings
	// warned is set while the log has said that nothing can be saved.
	warned bool
}

// OpenStore returns the settings saved in dir, or the defaults. It reports a file that it cannot use, and keeps it.
func OpenStore(dir string, part health.Part) (*Store, Settings) {
	s := &Store{
		path: filepath.Join(dir, "light.json"), part: part,
		changed: make(chan struct{}, 1), writes: rate.NewLimiter(rate.Every(writeInterval), writeBurst),
	}
	if why := WhyNotSaved(dir); why != "" {
		s.warned = true
		part.Log.Warn("nothing can be saved in "+dir+", so changes to the light last until agentd stops", "why", why)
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

// Run writes each change until a write fails in a way that may pass. When ctx ends, it writes what is not yet written.
func (s *Store) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		if wanted := s.wanted.Load(); *wanted == s.written || wanted == s.refused {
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
	case isMissing(err):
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

// flush returns an error only if it is worth trying again.
func (s *Store) flush() error {
	wanted := s.wanted.Load()
	if *wanted == s.written {
		return nil
	}
	err := writeFile(s.path, *wanted)
	if err == nil {
		s.written, s.warned = *wanted, false
		s.part.OK()
		return nil
	}
	failure := problem.LightUnwritable.With(err.Error(), filepath.Dir(s.path))
	switch {
	case s.warned:
	case isRefusal(err):
		s.part.Fail(failure)
	default:
		return failure
	}
	s.refused = wanted
	return nil
}
