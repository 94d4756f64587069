package driver

import (
	"io"
	"time"

	"agentd/led/render"
)

const (
	// WLEDPort is WLED's default UDP port.
	WLEDPort = "21324"
	// WLEDRefresh is how often a still picture is sent again. That mends a lost packet, and three in a row can be
	// lost before the timeout.
	WLEDRefresh = 450 * time.Millisecond
	// wledTimeout is the seconds after a packet at which WLED takes the strip back.
	wledTimeout = 2
	// wledDRGB is the realtime protocol that has red, green and blue for each LED.
	wledDRGB = 2
)

// WLEDProbe is a packet that WLED drops as too short.
const WLEDProbe = "\x02"

// WLED drives a strip through a WLED controller, which by default applies no gamma to realtime data.
type WLED struct {
	conn   io.Writer
	buffer []byte
	held   bool
}

// NewWLED returns a driver for count LEDs, which makes one write to conn for each packet.
func NewWLED(conn io.Writer, count int) *WLED {
	return &WLED{conn: conn, buffer: make([]byte, 0, 2+3*count)}
}

// Write shows a frame. A dark one does not take the strip from WLED.
func (d *WLED) Write(frame render.Frame) error {
	if d.held = d.held || frame.Lit(); !d.held {
		return nil
	}
	_, err := d.conn.Write(appendRGB(append(d.buffer, wledDRGB, wledTimeout), frame))
	return err
}

// Held reports whether a frame has been sent since the last Release.
func (d *WLED) Held() bool { return d.held }

// Release hands the strip back to WLED with a timeout of 0. If that is lost, the last frame's timeout does the same.
func (d *WLED) Release() {
	d.held = false
	_, _ = d.conn.Write(append(d.buffer, wledDRGB, 0))
}
