package daemon

import (
	"runtime"
	"runtime/debug"
	"time"
)

// tuneRuntime fits Go's runtime to a small program that mostly sleeps.
func tuneRuntime() {
	// The work passes from goroutine to goroutine in small steps, which is quickest on one thread.
	runtime.GOMAXPROCS(1)
	// The live heap is under a megabyte, so collecting often is cheap.
	debug.SetGCPercent(25)
}

// heapTrimmer hands back the memory that a burst of lines used, once it is over. The runtime alone would keep it.
type heapTrimmer struct {
	bytes int
	timer *time.Timer
}

const (
	trimAfterBytes = 128 << 10
	trimAfterQuiet = 200 * time.Millisecond
)

func (h *heapTrimmer) count(line string) {
	if h.bytes += len(line); h.bytes < trimAfterBytes {
		return
	}
	h.bytes = 0
	if h.timer == nil {
		h.timer = time.AfterFunc(trimAfterQuiet, debug.FreeOSMemory)
	}
	h.timer.Reset(trimAfterQuiet)
}
