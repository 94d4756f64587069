package respeaker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"agentd/internal/retry"
	"agentd/internal/usb"
	"agentd/led/render"
)

// The requests of the XVF3800, as in the maker's xvf_host.py. Index is the resource and Value the command,
// with 0x80 added to read. A reply starts with a byte of status.
var (
	setEffect     = usb.Request{Type: usb.Write, Value: 12, Index: 20, Length: 1}
	setGamma      = usb.Request{Type: usb.Write, Value: 14, Index: 20, Length: 1}
	setColor      = usb.Request{Type: usb.Write, Value: 16, Index: 20, Length: 4}
	setRing       = usb.Request{Type: usb.Write, Value: 19, Index: 20, Length: 4 * LEDs}
	getVersion    = usb.Request{Type: usb.Read, Value: 0x80, Index: 48, Length: 1 + 3}
	getDirection  = usb.Request{Type: usb.Read, Value: 0x80 | 18, Index: 20, Length: 1 + 2*2}
	getBeamAngles = usb.Request{Type: usb.Read, Value: 0x80 | 75, Index: 33, Length: 1 + 4*4}
	getBeamSpeech = usb.Request{Type: usb.Read, Value: 0x80 | 80, Index: 33, Length: 1 + 4*4}
)

const (
	effectOneColor = 3
	effectRing     = 5

	statusOK   = 0
	statusBusy = 64
	// A read that is answered with statusBusy is tried readTries times, readPause apart.
	readTries = 10
	readPause = 10 * time.Millisecond

	// xvf3800Zero is the angle from LED 0 to the microphones' 0°, which is at LED 5. The maker does not give it;
	// formatBCE's ESPHome integration does.
	xvf3800Zero = 5 * 360 / LEDs
)

var (
	// ringVersion is the first firmware that sets each LED.
	ringVersion = []byte{2, 0, 7}
	// directionVersion is the first in which getDirection stays current under effectRing.
	directionVersion = []byte{2, 0, 10}

	errBusy = errors.New("it is busy, or still starting")
)

// XVF3800 is the XVF3800 USB 4-Mic Array, with its USB firmware.
var XVF3800 = Model{
	Name: "ReSpeaker XVF3800",
	Model: usb.Model{
		ID:       usb.ID{Vendor: seeed, Product: 0x001a},
		Requests: []usb.Request{setEffect, setGamma, setColor, setRing, getVersion, getDirection, getBeamAngles, getBeamSpeech},
	},
	Open: openXVF3800,
}

type xvf3800 struct {
	port Port
	// colors and effect are those of the whole ring, or of one colour.
	colors usb.Request
	effect byte
	// hasDirection is false if the direction must be taken from the beams.
	hasDirection bool
	buffer       [4 * LEDs]byte
}

func openXVF3800(port Port) (Ring, Firmware, error) {
	x := &xvf3800{port: port, colors: setRing, effect: effectRing}
	version, err := x.read(context.Background(), getVersion, commandTimeout)
	if err != nil {
		return nil, Firmware{}, err
	}
	firmware := Firmware{Version: fmt.Sprintf("%d.%d.%d", version[0], version[1], version[2])}
	if slices.Compare(version, ringVersion) < 0 {
		x.colors, x.effect, firmware.OneColor = setColor, effectOneColor, true
	}
	x.hasDirection = slices.Compare(version, directionVersion) >= 0
	return x, firmware, nil
}

func (x *xvf3800) Write(frame render.Frame) error {
	for i, pixel := range frame {
		// A colour is the little-endian number 0x00RRGGBB.
		x.buffer[4*i], x.buffer[4*i+1], x.buffer[4*i+2] = pixel.B, pixel.G, pixel.R
	}
	return x.port.Transfer(x.colors, x.buffer[:x.colors.Length], commandTimeout)
}

func (x *xvf3800) TakeOver() error {
	// Frames are gamma corrected already. A second correction would round dim ones to dark.
	if err := x.port.Transfer(setGamma, []byte{0}, commandTimeout); err != nil {
		return err
	}
	return x.port.Transfer(setEffect, []byte{x.effect}, commandTimeout)
}

func (x *xvf3800) Direction(ctx context.Context) (degrees int, heard bool, err error) {
	if x.hasDirection {
		degrees, heard, err = x.direction(ctx)
	} else {
		degrees, heard, err = x.beamDirection(ctx)
	}
	if errors.Is(err, errBusy) {
		err = nil
	}
	return (degrees + xvf3800Zero) % 360, heard, err
}

func (x *xvf3800) direction(ctx context.Context) (degrees int, heard bool, err error) {
	reply, err := x.read(ctx, getDirection, directionTimeout)
	if err != nil {
		return 0, false, err
	}
	degrees = int(binary.LittleEndian.Uint16(reply))
	return degrees, degrees < 360 && binary.LittleEndian.Uint16(reply[2:]) != 0, nil
}

func (x *xvf3800) beamDirection(ctx context.Context) (degrees int, heard bool, err error) {
	speech, err := x.readChosenBeam(ctx, getBeamSpeech)
	if !(speech > 0) {
		return 0, false, err
	}
	radians, err := x.readChosenBeam(ctx, getBeamAngles)
	// The comparison also refuses NaN.
	if err != nil || !(math.Abs(radians) < 7) {
		return 0, false, err
	}
	return int(math.Round(radians*180/math.Pi)) + 2*360, true, nil
}

// readChosenBeam returns the last of the four beams' values, which is that of the beam that the array listens to.
func (x *xvf3800) readChosenBeam(ctx context.Context, request usb.Request) (float64, error) {
	reply, err := x.read(ctx, request, directionTimeout)
	if err != nil {
		return 0, err
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(reply[3*4:]))), nil
}

// read returns a reply without its status.
func (x *xvf3800) read(ctx context.Context, request usb.Request, timeout time.Duration) ([]byte, error) {
	reply := make([]byte, request.Length)
	for range readTries {
		switch err := x.port.Transfer(request, reply, timeout); {
		case err != nil:
			return nil, err
		case reply[0] == statusOK:
			return reply[1:], nil
		case reply[0] != statusBusy:
			return nil, fmt.Errorf("it gave the status %d", reply[0])
		case !retry.Sleep(ctx, readPause):
			return nil, ctx.Err()
		}
	}
	return nil, errBusy
}
