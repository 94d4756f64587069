package respeaker

import (
	"cmp"
	"context"
	"encoding/binary"

	"agentd/internal/usb"
	"agentd/led/render"
)

// The requests of the Mic Array v2, as in the maker's pixel_ring (usb_pixel_ring_v2.py) and usb_4_mic_array (tuning.py).
var (
	setPixels     = usb.Request{Type: usb.Write, Value: 0x06, Index: 0x1c, Length: 4 * LEDs}
	setBrightness = usb.Request{Type: usb.Write, Value: 0x20, Index: 0x1c, Length: 1}
	setCenterLED  = usb.Request{Type: usb.Write, Value: 0x22, Index: 0x1c, Length: 1}
	getVoice      = usb.Request{Type: usb.Read, Value: 0xe0, Index: 19, Length: 8}
	getAngle      = usb.Request{Type: usb.Read, Value: 0xc0, Index: 21, Length: 8}
)

// micArrayBrightness is out of 31. At 31, twelve white APA102s would draw more than a USB port's 500 mA.
const micArrayBrightness = 10

// MicArray is the USB Mic Array v2, with the XVF3000.
var MicArray = Model{
	Name: "ReSpeaker USB Mic Array v2",
	Model: usb.Model{
		ID:       usb.ID{Vendor: seeed, Product: 0x0018},
		Requests: []usb.Request{setPixels, setBrightness, setCenterLED, getVoice, getAngle},
	},
	Open: func(port Port) (Ring, Firmware, error) { return &micArray{port: port}, Firmware{}, nil },
}

type micArray struct {
	port   Port
	buffer [4 * LEDs]byte
}

func (m *micArray) Write(frame render.Frame) error {
	for i, pixel := range frame {
		m.buffer[4*i], m.buffer[4*i+1], m.buffer[4*i+2] = pixel.R, pixel.G, pixel.B
	}
	return m.port.Transfer(setPixels, m.buffer[:], commandTimeout)
}

func (m *micArray) TakeOver() error {
	if err := m.port.Transfer(setBrightness, []byte{micArrayBrightness}, commandTimeout); err != nil {
		return err
	}
	// The centre LED lights at any voice, which looks like listening.
	return m.port.Transfer(setCenterLED, []byte{0}, commandTimeout)
}

func (m *micArray) Direction(ctx context.Context) (degrees int, heard bool, err error) {
	voice, err := m.read(getVoice)
	if err = cmp.Or(err, ctx.Err()); err != nil || voice == 0 {
		return 0, false, err
	}
	angle, err := m.read(getAngle)
	return int(angle), err == nil && angle < 360, err
}

func (m *micArray) read(request usb.Request) (uint32, error) {
	reply := make([]byte, request.Length)
	err := m.port.Transfer(request, reply, directionTimeout)
	return binary.LittleEndian.Uint32(reply), err
}
