package usb

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var (
	writeTwo  = Request{Type: Write, Value: 0x0102, Index: 0x0304, Length: 2}
	readThree = Request{Type: Read, Value: 0x80, Index: 48, Length: 3}
	model     = Model{ID: ID{0x2886, 0x001a}, Requests: []Request{writeTwo, readThree}}
)

const node = "/dev/bus/usb/003/012"

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// list shows a device in sysfs, at the address of node.
func list(t *testing.T, s System, port, vendor, product string) {
	for name, value := range map[string]string{"idVendor": vendor, "idProduct": product, "busnum": "3", "devnum": "12"} {
		write(t, filepath.Join(s.Root, "/sys/bus/usb/devices", port, name), value+"\n")
	}
}

// open returns a device whose node is a FIFO, which hangs up when unplug is called.
func open(t *testing.T, m Model) (device *Device, unplug func()) {
	s := System{Root: t.TempDir()}
	list(t, s, "3-1", "2886", "001a")
	require.NoError(t, os.MkdirAll(filepath.Dir(s.Root+node), 0o755))
	require.NoError(t, unix.Mkfifo(s.Root+node, 0o600))
	other, err := os.OpenFile(s.Root+node, os.O_RDONLY|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	device, err = s.Open(m)
	require.NoError(t, err)
	t.Cleanup(func() { device.Close(); other.Close() })
	return device, func() { other.Close() }
}

func TestFind(t *testing.T) {
	s := System{Root: t.TempDir()}
	_, err := s.Open(model)
	require.ErrorIs(t, err, ErrAbsent, "no USB at all")
	list(t, s, "3-1", "2886", "0019")
	list(t, s, "3-2", "2887", "001a")
	write(t, s.Root+"/sys/bus/usb/devices/3-1:1.0/bInterfaceClass", "01\n")
	_, err = s.Open(model)
	require.ErrorIs(t, err, ErrAbsent)
	list(t, s, "3-3", "2886", "001a")
	found, _ := s.Find(model.ID)
	assert.Equal(t, s.Root+node, found)
}

func TestTheIoctlIsTheKernels(t *testing.T) {
	want := map[int]struct{ number, size, dataAt uintptr }{64: {0xc0185500, 24, 16}, 32: {0xc0105500, 16, 12}}[strconv.IntSize]
	assert.Equal(t, want.number, usbdevfsControl)
	require.Equal(t, want.size, unsafe.Sizeof(transfer{}))

	device, _ := open(t, model)
	var header []byte
	var address uint64
	device.control = func(_ uintptr, sent *transfer) (uintptr, syscall.Errno) {
		raw := unsafe.Slice((*byte)(unsafe.Pointer(sent)), want.size)
		var pointer [8]byte
		copy(pointer[:], raw[want.dataAt:])
		header, address = raw[:12], binary.LittleEndian.Uint64(pointer[:])
		return uintptr(sent.length), 0
	}
	data := []byte{7, 8, 9}
	require.NoError(t, device.Transfer(writeTwo, data[:2], 500*time.Millisecond))
	assert.Equal(t, []byte{0x40, 0, 0x02, 0x01, 0x04, 0x03, 2, 0, 0xf4, 0x01, 0, 0}, header)
	assert.Equal(t, uint64(uintptr(unsafe.Pointer(&data[0]))), address)
	require.NoError(t, device.Transfer(readThree, data, 50*time.Millisecond))
	assert.Equal(t, []byte{0xc0, 0, 0x80, 0, 48, 0, 3, 0, 50, 0, 0, 0}, header)
}

func TestOnlyListedVendorRequestsAreSent(t *testing.T) {
	firmwareDownload := Request{Type: 0x21, Length: 2}
	device, _ := open(t, Model{ID: model.ID, Requests: []Request{writeTwo, firmwareDownload}})
	device.control = func(uintptr, *transfer) (uintptr, syscall.Errno) {
		t.Error("the request was sent")
		return 0, 0
	}
	for name, r := range map[string]Request{
		"another command":    {Write, 9, writeTwo.Index, 2},
		"another resource":   {Write, writeTwo.Value, 48, 2},
		"another direction":  {Read, writeTwo.Value, writeTwo.Index, 2},
		"listed, but of DFU": firmwareDownload,
	} {
		assert.ErrorIs(t, device.Transfer(r, make([]byte, 2), time.Second), ErrNotListed, name)
	}
	assert.ErrorIs(t, device.Transfer(writeTwo, make([]byte, 1), time.Second), ErrNotListed, "too little data")
}

// Claiming an interface, detaching a driver and resetting the device are each an ioctl of their own.
func TestThereIsNoOtherIoctl(t *testing.T) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var calls []string
	for _, file := range files {
		if text, err := os.ReadFile(file); assert.NoError(t, err) && !strings.HasSuffix(file, "_test.go") {
			calls = append(calls, regexp.MustCompile(`(unix|syscall)\.(Raw)?(Syscall|Ioctl)\w*\(.*`).FindAllString(string(text), -1)...)
		}
	}
	assert.Equal(t, []string{"unix.Syscall(unix.SYS_IOCTL, fd, usbdevfsControl, uintptr(unsafe.Pointer(t)))"}, calls)
}

func TestFailedTransfers(t *testing.T) {
	device, _ := open(t, model)
	require.Error(t, device.Transfer(readThree, make([]byte, 3), time.Second), "a FIFO takes no such ioctl")
	for errno, want := range map[syscall.Errno]string{0: "after 1 of 3 bytes", unix.EPIPE: "refused the request", unix.ENODEV: "no such device"} {
		device.control = func(uintptr, *transfer) (uintptr, syscall.Errno) { return 1, errno }
		assert.ErrorContains(t, device.Transfer(readThree, make([]byte, 3), time.Second), want)
	}
}

func TestAwaitUnplug(t *testing.T) {
	for _, unplugged := range []bool{true, false} {
		device, unplug := open(t, model)
		result := make(chan bool)
		go func() { result <- device.AwaitUnplug() }()
		runtime.Gosched()
		if unplugged {
			unplug()
		} else {
			device.Close()
		}
		assert.Equal(t, unplugged, <-result)
	}
}

func TestAwaitSeesTheFirstDeviceOfANewBus(t *testing.T) {
	s := System{Root: t.TempDir()}
	require.NoError(t, os.Mkdir(s.Root+"/dev", 0o755))
	found := make(chan bool)
	go func() {
		assert.NoError(t, s.Await(t.Context(), model.ID))
		_, err := os.Stat(s.Root + node)
		found <- err == nil
	}()
	list(t, s, "usb3", "1d6b", "0002")
	write(t, s.Root+"/dev/bus/usb/003/001", "")
	list(t, s, "3-1", "2886", "001a")
	write(t, s.Root+node, "")
	assert.True(t, <-found)
}

func TestAwaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	assert.Error(t, System{Root: t.TempDir()}.Await(ctx, model.ID))
}

func TestAwaitGivesUpOnANodeThatCannotBeUsed(t *testing.T) {
	s := System{Root: t.TempDir()}
	list(t, s, "3-1", "2886", "001a")
	assert.NoError(t, s.Await(t.Context(), model.ID))
}
