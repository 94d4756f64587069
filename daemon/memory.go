package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tuneRuntime fits Go's runtime to a small program that mostly sleeps.
func tuneRuntime() {
	// The work passes from goroutine to goroutine in small steps, which is quickest on one thread.
	runtime.GOMAXPROCS(1)
	// The live heap is under a megabyte, so collecting often is cheap.
	debug.SetGCPercent(25)
}

// startupSettled is when the parts have normally opened their devices and connections.
const startupSettled = 50 * time.Millisecond

// releaseStartupMemory frees the heap that starting up used, and unmaps the binary's read-only pages. Most were
// touched only by package initialisers, flags and YAML, which never run again. The kernel maps back the rest.
func releaseStartupMemory() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // without it, the pages simply stay
	mappings := cleanMappings(string(smaps))
	debug.FreeOSMemory()
	for _, m := range mappings {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED)
	}
}

type mapping struct{ start, end uintptr }

// cleanMappings lists the read-only mappings of files that still equal the file. One that a loader
// has relocated, or a debugger patched, has anonymous pages, which could not be read back.
func cleanMappings(smaps string) []mapping {
	var clean []mapping
	var candidate mapping
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		if from, to, isHeader := strings.Cut(fields[0], "-"); isHeader {
			candidate = mapping{}
			if len(fields) > 5 && fields[5][0] == '/' && !strings.Contains(fields[1], "w") {
				start, _ := strconv.ParseUint(from, 16, 64) // the kernel wrote them
				end, _ := strconv.ParseUint(to, 16, 64)
				candidate = mapping{uintptr(start), uintptr(end)}
			}
		} else if fields[0] == "Anonymous:" && fields[1] == "0" && candidate.end != 0 {
			clean = append(clean, candidate)
		}
	}
	return clean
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
