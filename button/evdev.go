package button

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"agentd/protocol/problem"
)

// wordSize is that of the kernel's long, as this program sees it.
const wordSize = int(unsafe.Sizeof(uintptr(0)))

// bitmap has a bit for each key. The kernel fills it by words, which on a little-endian machine is the same as by bytes.
type bitmap [(lastKey + 1) / 8]byte

func (b *bitmap) has(bit uint16) bool { return b[bit/8]>>(bit%8)&1 == 1 }

// From linux/input.h. The ioctls are the same on 32 and 64 bits.
const (
	getKeys     = 0x80604518 // EVIOCGKEY, for a bitmap
	getSwitches = 0x8060451b // EVIOCGSW
	getCodes    = 0x80604520 // EVIOCGBIT, plus the kind of event
	setMask     = 0x40104593 // EVIOCSMASK

	synReport, synDropped = 0, 3
)

// inputMask is the kernel's struct input_mask, whose pointer takes 64 bits on any machine.
type inputMask struct {
	kind, size uint32
	bits       [8 / wordSize]*bitmap
}

// inputKey is one key or switch of an open input device. Its driver has filtered out the bounce.
type inputKey struct {
	file *os.File
	name string
	code code
	// down is its position when it was opened.
	down bool
}

var errNoSuchKey = errors.New("the device has no such key")

// newInputKey does not grab the device, so other controls and other programs can read it too.
func newInputKey(file *os.File, wiring Wiring) (*inputKey, error) {
	key := &inputKey{file: file, name: wiring.Name(), code: wiring.Key.code()}
	var codes bitmap
	if key.ioctl(getCodes+uintptr(key.code.kind), unsafe.Pointer(&codes)) != nil || !codes.has(key.code.number) {
		return nil, errNoSuchKey
	}
	// With these masks the kernel sends nothing else: neither wake-ups, nor what is typed on a keyboard.
	err := cmp.Or(key.admitOnly(unix.EV_SYN, key.code.kind), key.admitOnly(key.code.kind, key.code.number))
	if err == nil {
		key.down, err = key.position()
	}
	return key, err
}

// admitOnly lets through one code of a kind of event. For EV_SYN, the codes are the kinds themselves.
func (k *inputKey) admitOnly(kind, number uint16) error {
	var bits bitmap
	bits[number/8] = 1 << (number % 8)
	mask := inputMask{kind: uint32(kind), size: uint32(len(bits))}
	mask.bits[0] = &bits
	return k.ioctl(setMask, unsafe.Pointer(&mask))
}

func (k *inputKey) position() (down bool, err error) {
	request := uintptr(getKeys)
	if k.code.kind == unix.EV_SW {
		request = getSwitches
	}
	var bits bitmap
	err = k.ioctl(request, unsafe.Pointer(&bits))
	return bits.has(k.code.number), err
}

func (k *inputKey) ioctl(request uintptr, argument unsafe.Pointer) error {
	conn, err := k.file.SyscallConn()
	if err != nil {
		return err
	}
	var errno unix.Errno
	err = conn.Control(func(fd uintptr) { _, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument)) })
	if errno != 0 {
		return errno
	}
	return err
}

func (k *inputKey) active() bool { return k.down }

func (k *inputKey) close() { k.file.Close() }

func (k *inputKey) watch(ctx context.Context, readings chan<- bool) error {
	defer context.AfterFunc(ctx, k.close)()
	followEvents(bufio.NewReader(k.file), wordSize, k.code, k.position, readings)
	return problem.ButtonReadFailed.With(k.name)
}

// followEvents sends a key's position at each change, until the device has gone.
// An event is a time of two words, then its kind and code of 16 bits each, and a value of 32.
func followEvents(events io.Reader, word int, key code, position func() (bool, error), readings chan<- bool) {
	const released, pressed = 0, 1
	var down, changed, dropped bool
	for event := make([]byte, 2*word+8); ; {
		if _, err := io.ReadFull(events, event); err != nil {
			return
		}
		body := event[2*word:]
		got, value := code{binary.NativeEndian.Uint16(body), binary.NativeEndian.Uint16(body[2:])}, binary.NativeEndian.Uint32(body[4:])
		switch got {
		case key:
			// Any other value is the kernel's repeat of a held key.
			if value == released || value == pressed {
				down, changed = value == pressed, true
			}
		case code{unix.EV_SYN, synDropped}:
			dropped = true
		case code{unix.EV_SYN, synReport}:
			var err error
			if dropped {
				down, err = position()
			}
			// The kernel lets go of every key of a device that is going away, and marks that report with a 1. It must not unmute.
			if err != nil || changed && !down && value == 1 {
				return
			}
			if changed || dropped {
				readings <- down
			}
			changed, dropped = false, false
		}
	}
}
