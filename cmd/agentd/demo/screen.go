package demo

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"agentd/led"
	"agentd/led/driver"
)

// Who a line is about.
const (
	heading = ""
	server  = "server"
	speaker = "speaker"
	button  = "button"
	app     = "app"
	broker  = "MQTT"
	lights  = "LEDs"
)

// screen prints the story. On a terminal, the LEDs glow on a line of their own below it.
type screen struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	start time.Time
	dots  string
	lit   bool
}

// begin sets the moment from which each line is stamped.
func (s *screen) begin() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.start = time.Now().Add(warmUp)
	return s.start
}

func (s *screen) say(who, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print(who, text)
}

func (s *screen) print(who, text string) {
	line := fmt.Sprintf("%6.2f s  %-8s %s", time.Since(s.start).Seconds(), who, text)
	if who == heading {
		line = "\n" + text
	}
	if !s.terminal {
		fmt.Fprintln(s.out, line)
		return
	}
	fmt.Fprintf(s.out, "\r\x1b[K\x1b[%sm%s\x1b[m\n%s", style(who), line, s.dots)
}

func style(who string) string {
	switch who {
	case server:
		return "33"
	case speaker:
		return "32"
	case broker:
		return "36"
	}
	return "1"
}

// Write shows a frame of the daemon's LEDs.
func (s *screen) Write(frame led.Frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.terminal {
		s.dots = fmt.Sprintf("%10s%-8s %s ", "", lights, driver.Paint(frame))
		fmt.Fprint(s.out, "\r", s.dots)
		return nil
	}
	if lit := slices.ContainsFunc(frame, func(p led.Pixel) bool { return p != led.Pixel{} }); lit != s.lit {
		s.lit = lit
		if lit {
			s.print(lights, "light up")
		} else {
			s.print(lights, "go dark")
		}
	}
	return nil
}

// end takes the LEDs' line away.
func (s *screen) end(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dots = ""
	s.print(heading, text)
}
