package daemon

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"agentd/internal/rawio"
)

// tuneRuntime fits Go's runtime to a small program that mostly sleeps.
func tuneRuntime() {
	// The work passes from goroutine to goroutine in small steps, which is quickest on one thread.
	runtime.GOMAXPROCS(1)
	rawio.UseKernelTimers()
	// The live heap is under a megabyte, so collecting often is cheap.
	debug.SetGCPercent(25)
	// Near this, it collects and hands memory back at once. With the program's own pages, that keeps the daemon under 40 MiB.
	debug.SetMemoryLimit(28 << 20)
}

// heapTrimmer is told of garbage that clients cause. It is safe for concurrent use.
//
// During a burst it makes its callers wait for the collector, which lets a heap grow once that takes half a processor to collect.
// Afterwards it hands the memory back, which the runtime alone would keep.
type heapTrimmer struct {
	mu    sync.Mutex
	bytes int
	timer *time.Timer
	// live is the heap's size after the last collection that was waited for.
	live uint64
	// stats is too large for the stacks of the clients' goroutines, which would stay grown.
	stats runtime.MemStats
}

const (
	trimAfterBytes = 128 << 10
	trimAfterQuiet = 200 * time.Millisecond
	// A heap that is larger than smallHeap may hold maxGarbage.
	smallHeap, maxGarbage = 8 << 20, 2 << 20
)

func (h *heapTrimmer) count(garbage int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.bytes += garbage; h.bytes < trimAfterBytes {
		return
	}
	h.bytes = 0
	heap := h.heapSize()
	if h.live = min(h.live, heap); heap > max(smallHeap, h.live+maxGarbage) {
		runtime.GC()
		h.live = h.heapSize()
	}
	if h.timer == nil {
		h.timer = time.AfterFunc(trimAfterQuiet, debug.FreeOSMemory)
	}
	h.timer.Reset(trimAfterQuiet)
}

func (h *heapTrimmer) heapSize() uint64 {
	runtime.ReadMemStats(&h.stats)
	return h.stats.HeapAlloc
}
