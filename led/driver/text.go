package driver

import (
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"agentd/led/render"
)

// Lines writes a line a frame: Unix time in nanoseconds, then rrggbb for each pixel.
type Lines struct {
	out  io.Writer
	line []byte
}

// NewLines returns a driver for count pixels.
func NewLines(out io.Writer, count int) *Lines {
	return &Lines{out: out, line: make([]byte, 0, 21+7*count)}
}

// Write appends the frame's line in one call.
func (d *Lines) Write(frame render.Frame) error {
	line := strconv.AppendInt(d.line, time.Now().UnixNano(), 10)
	for _, pixel := range frame {
		line = hex.AppendEncode(append(line, ' '), []byte{pixel.R, pixel.G, pixel.B})
	}
	_, err := d.out.Write(append(line, '\n'))
	return err
}

// Terminal draws frames as coloured dots.
type Terminal struct {
	Out io.Writer
	// End follows each frame: "\r" draws the next over it, and "\n" under it.
	End string
}

// Write draws a frame.
func (t Terminal) Write(frame render.Frame) error {
	_, err := io.WriteString(t.Out, Paint(frame)+t.End)
	return err
}

// Paint returns a frame as ANSI-coloured dots with a space between them. A dark LED is a hollow dot.
func Paint(frame render.Frame) string {
	dots := make([]string, len(frame))
	for i, pixel := range frame {
		dots[i] = "\x1b[90m○"
		if pixel != (render.Pixel{}) {
			dots[i] = fmt.Sprintf("\x1b[38;2;%d;%d;%dm●", OnScreen(pixel.R), OnScreen(pixel.G), OnScreen(pixel.B))
		}
	}
	return strings.Join(dots, " ") + "\x1b[0m"
}

// OnScreen undoes gamma correction, which a screen does for itself.
func OnScreen(value uint8) uint8 { return uint8(255*math.Pow(float64(value)/255, 1/2.2) + 0.5) }
