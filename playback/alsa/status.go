package alsa

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentd/playback"
)

// status is the text of a substream's status or hw_params file: "closed", or lines of "name : value".
type status string

// readStatus is empty for a card that has gone. It makes three system calls where os.ReadFile makes ten,
// which counts for a dozen files 30 times a second.
func readStatus(path string) status {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	var text [512]byte
	n, _ := syscall.Read(fd, text[:])
	return status(text[:max(n, 0)])
}

func (s status) field(name string) string {
	for line := range strings.Lines(string(s)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// number is the first word of a field, or zero.
func (s status) number(name string) float64 {
	word, _, _ := strings.Cut(s.field(name), " ")
	n, _ := strconv.ParseFloat(word, 64)
	return n
}

// age is how long the substream whose status file is at path has been playing.
func (s status) age(path string) time.Duration {
	seconds := s.number("tstamp") - s.number("trigger_time")
	if s.number("tstamp") == 0 {
		// The kernel fills in tstamp only if the player asks for it. The count of frames played serves as well.
		seconds = s.number("hw_ptr") / readStatus(filepath.Join(filepath.Dir(path), "hw_params")).number("rate")
	}
	if seconds >= 0 && seconds < playback.UnknownAge.Seconds() {
		return time.Duration(seconds * float64(time.Second))
	}
	return playback.UnknownAge
}

// soundServer names the substream's owner if that is a sound server, which plays silence for seconds after each sound.
func (s status) soundServer(proc string) string {
	command, _ := os.ReadFile(filepath.Join(proc, s.field("owner_pid"), "cmdline"))
	program, _, _ := strings.Cut(string(command), "\x00")
	switch name := filepath.Base(program); name {
	case "pulseaudio", "pipewire", "jackd":
		return name
	}
	return ""
}
