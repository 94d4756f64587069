package daemon

import (
	"os"
	"path/filepath"
	"sync"

	"agentd/light"
)

// sourceSeen is whether a source has ever sent this device an event. An empty file keeps it across restarts,
// so that doctor can tell a device that was never wired up from one that nobody has talked to since it booted.
type sourceSeen struct {
	path string
	seen bool
	// unsaved is set where nothing can be saved, so that each start forgets.
	unsaved bool
	saving  sync.WaitGroup
}

func (s *sourceSeen) load(stateDir string) {
	s.path = filepath.Join(stateDir, "source-seen")
	_, err := os.Stat(s.path)
	s.seen, s.unsaved = err == nil, light.WhyNotSaved(stateDir) != ""
}

// set saves in the background, since an SD card can be slow. Where nothing can be saved, it holds until the daemon stops.
func (s *sourceSeen) set() {
	if s.seen {
		return
	}
	s.seen = true
	s.saving.Go(func() {
		_ = os.MkdirAll(filepath.Dir(s.path), 0o750)
		_ = os.WriteFile(s.path, nil, 0o640)
	})
}
