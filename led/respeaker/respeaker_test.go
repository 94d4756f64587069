package respeaker

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/usb"
	"agentd/led/render"
)

// script is a port that records each transfer as type, value, index and then the data or a read's length.
// It answers reads with its replies, in order.
type script struct {
	t       *testing.T
	model   Model
	replies []string
	sent    []string
}

func (s *script) Transfer(r usb.Request, data []byte, _ time.Duration) error {
	require.Contains(s.t, s.model.Requests, r)
	require.Len(s.t, data, int(r.Length))
	header := fmt.Sprintf("%02x %04x %04x ", r.Type, r.Value, r.Index)
	if r.Type == usb.Write {
		s.sent = append(s.sent, header+hex.EncodeToString(data))
		return nil
	}
	s.sent = append(s.sent, header+fmt.Sprint(r.Length))
	if len(s.replies) == 0 {
		return errors.New("timed out")
	}
	reply, err := hex.DecodeString(strings.ReplaceAll(s.replies[0], " ", ""))
	require.NoError(s.t, err)
	require.Len(s.t, reply, len(data))
	copy(data, reply)
	s.replies = s.replies[1:]
	return nil
}

func open(t *testing.T, model Model, replies ...string) (Ring, Firmware, *script) {
	port := &script{t: t, model: model, replies: replies}
	ring, firmware, err := model.Open(port)
	require.NoError(t, err)
	return ring, firmware, port
}

func show(t *testing.T, ring Ring, count int) {
	frame := make(render.Frame, count)
	frame[count-1] = render.Pixel{R: 4, G: 5, B: 6}
	frame[0] = render.Pixel{R: 1, G: 2, B: 3}
	require.NoError(t, ring.Write(frame))
	require.NoError(t, ring.TakeOver())
}

var tenDark = strings.Repeat("00000000", 10)

func TestMicArrayBytes(t *testing.T) {
	ring, firmware, port := open(t, MicArray)
	show(t, ring, LEDs)
	assert.False(t, firmware.OneColor)
	assert.Equal(t, []string{"40 0006 001c 01020300" + tenDark + "04050600", "40 0020 001c 0a", "40 0022 001c 00"}, port.sent)
}

func TestXVF3800Bytes(t *testing.T) {
	for _, version := range []string{"020007", "02000a", "020100", "030000"} {
		ring, firmware, port := open(t, XVF3800, "00"+version)
		show(t, ring, LEDs)
		assert.False(t, firmware.OneColor)
		assert.Equal(t, []string{"c0 0080 0030 4", "40 0013 0014 03020100" + tenDark + "06050400", "40 000e 0014 00", "40 000c 0014 05"}, port.sent)
	}
}

func TestOldXVF3800Bytes(t *testing.T) {
	for version, text := range map[string]string{"020006": "2.0.6", "010109": "1.1.9"} {
		ring, firmware, port := open(t, XVF3800, "00"+version)
		show(t, ring, 1)
		assert.Equal(t, Firmware{Version: text, OneColor: true}, firmware)
		assert.Equal(t, []string{"c0 0080 0030 4", "40 0010 0014 03020100", "40 000e 0014 00", "40 000c 0014 03"}, port.sent)
	}
}

// On the XVF3800, resource 48 has saving, clearing and rebooting, and commands 1 to 4 of resource 20 set the pins
// that mute the microphones and enable the amplifier. On the Mic Array, any index but 0x1c tunes the audio.
func TestOnlyTheLEDsCanBeWritten(t *testing.T) {
	for _, c := range []struct {
		model    Model
		index    uint16
		commands []uint16
	}{{XVF3800, 20, []uint16{12, 14, 16, 19}}, {MicArray, 0x1c, []uint16{0x06, 0x20, 0x22}}} {
		for _, r := range c.model.Requests {
			if r.Type == usb.Read {
				assert.NotZero(t, r.Value&0x80, "the firmware goes by this bit to tell a read: %+v", r)
				continue
			}
			assert.Equal(t, c.index, r.Index, "%+v", r)
			assert.Contains(t, c.commands, r.Value, "%+v", r)
		}
	}
}

func TestABusyXVF3800IsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, firmware, _ := open(t, XVF3800, "40ffffff", "40ffffff", "0002000a")
		assert.Equal(t, "2.0.10", firmware.Version)
		assert.Equal(t, 20*time.Millisecond, time.Since(began))

		for replies, want := range map[string]string{strings.Repeat("40000000,", 11): "still starting", "43000000": "status 67"} {
			_, _, err := XVF3800.Open(&script{t: t, model: XVF3800, replies: strings.Split(replies, ",")})
			assert.ErrorContains(t, err, want)
		}
	})
}

func TestDirection(t *testing.T) {
	const (
		nobody               = -1
		voice, angle         = "c0 00e0 0013 8", "c0 00c0 0015 8"
		direction            = "c0 0092 0014 5"
		beamSpeech, beamTurn = "c0 00d0 0021 17", "c0 00cb 0021 17"
		// otherBeams is a status, and three beams with the value 1.
		otherBeams = "00 0000803f 0000803f 0000803f"
		speech     = otherBeams + "00007a44"
	)
	for name, c := range map[string]struct {
		model         Model
		replies, sent []string
		want          int
	}{
		"v2":                  {MicArray, []string{"0100000000000000", "0e01000000000000"}, []string{voice, angle}, 270},
		"v2, silence":         {MicArray, []string{"0000000000000000"}, []string{voice}, nobody},
		"v2, out of range":    {MicArray, []string{"0100000000000000", "ffffffff00000000"}, []string{voice, angle}, nobody},
		"2.0.10":              {XVF3800, []string{"0002000a", "00 0e01 0100"}, []string{direction}, 60},
		"2.1.0, 0° at LED 5":  {XVF3800, []string{"00020100", "00 0000 0100"}, []string{direction}, 150},
		"2.1.0, silence":      {XVF3800, []string{"00020100", "00 0e01 0000"}, []string{direction}, nobody},
		"2.1.0, out of range": {XVF3800, []string{"00020100", "00 6801 0100"}, []string{direction}, nobody},
		"2.0.9, π/2":          {XVF3800, []string{"00020009", speech, otherBeams + "db0fc93f"}, []string{beamSpeech, beamTurn}, 240},
		"2.0.7, -π":           {XVF3800, []string{"00020007", speech, otherBeams + "db0f49c0"}, []string{beamSpeech, beamTurn}, 330},
		"2.0.9, NaN":          {XVF3800, []string{"00020009", speech, otherBeams + "0000c07f"}, []string{beamSpeech, beamTurn}, nobody},
		"2.0.9, silence":      {XVF3800, []string{"00020009", otherBeams + "00000000"}, []string{beamSpeech}, nobody},
	} {
		ring, _, port := open(t, c.model, c.replies...)
		port.sent = nil
		degrees, heard, err := ring.Direction(t.Context())
		require.NoError(t, err, name)
		if !heard {
			degrees = nobody
		}
		assert.Equal(t, c.want, degrees, name)
		assert.Equal(t, c.sent, port.sent, name)

		_, heard, err = ring.Direction(t.Context())
		assert.False(t, heard, name)
		assert.ErrorContains(t, err, "timed out", name)
	}
}
