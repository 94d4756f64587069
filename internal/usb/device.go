package usb

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrNotListed is the refusal of a request that the device's Model does not list.
var ErrNotListed = errors.New("the request is not one that this device may be sent")

// Type is a request's bmRequestType.
type Type uint8

// The types of a vendor's request to the device as a whole. The kernel claims an interface for any other kind.
const (
	Write Type = 0x40
	Read  Type = 0xc0
)

// Request is a control transfer whose bRequest is 0, as all those of XMOS chips are.
type Request struct {
	Type                 Type
	Value, Index, Length uint16
}

// Model is a kind of device, and every request that it may be sent.
type Model struct {
	ID
	Requests []Request
}

// transfer is the kernel's struct usbdevfs_ctrltransfer.
type transfer struct {
	requestType          Type
	request              uint8
	value, index, length uint16
	timeoutMS            uint32
	data                 *byte
}

// usbdevfsControl is _IOWR('U', 0, struct usbdevfs_ctrltransfer). The struct holds a pointer, so the number depends on the word size.
const usbdevfsControl = 3<<30 | unsafe.Sizeof(transfer{})<<16 | 'U'<<8

func control(fd uintptr, t *transfer) (length uintptr, errno syscall.Errno) {
	length, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, usbdevfsControl, uintptr(unsafe.Pointer(t)))
	return length, errno
}

// Device is an open device. It is safe for concurrent use.
type Device struct {
	file     *os.File
	conn     syscall.RawConn
	requests []Request
	control  func(fd uintptr, t *transfer) (uintptr, syscall.Errno)
}

// Open opens the first device of a model. It returns ErrAbsent, or the *fs.PathError of the device's node.
func (s System) Open(model Model) (*Device, error) {
	node, found := s.Find(model.ID)
	if !found {
		return nil, ErrAbsent
	}
	// usbfs asks only for write access, also for a request that reads.
	file, err := os.OpenFile(node, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	conn, err := file.SyscallConn()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &Device{file: file, conn: conn, requests: model.Requests, control: control}, nil
}

// Transfer sends data, or fills it. It must have the request's length.
func (d *Device) Transfer(r Request, data []byte, timeout time.Duration) error {
	if r.Type != Write && r.Type != Read || !slices.Contains(d.requests, r) || len(data) != int(r.Length) {
		return ErrNotListed
	}
	t := transfer{
		requestType: r.Type, value: r.Value, index: r.Index, length: r.Length,
		timeoutMS: uint32(timeout.Milliseconds()), data: unsafe.SliceData(data),
	}
	var length uintptr
	var errno syscall.Errno
	switch err := d.conn.Control(func(fd uintptr) { length, errno = d.control(fd, &t) }); {
	case err != nil:
		return err
	case errno == unix.EPIPE:
		return errors.New("the device refused the request")
	case errno != 0:
		return errno
	case int(length) != len(data):
		return fmt.Errorf("the transfer ended after %d of %d bytes", length, len(data))
	}
	return nil
}

// AwaitUnplug sleeps until the device is unplugged, or until it is closed, for which it reports false.
func (d *Device) AwaitUnplug() (unplugged bool) {
	_ = d.conn.Read(func(fd uintptr) bool { // The error is that of a closed file.
		// usbfs hangs up on the files of a device that has gone.
		poll := []unix.PollFd{{Fd: int32(fd)}}
		for {
			if _, err := unix.Poll(poll, 0); !errors.Is(err, unix.EINTR) {
				unplugged = poll[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
				return unplugged
			}
		}
	})
	return unplugged
}

// Close waits for any transfer that is under way.
func (d *Device) Close() error { return d.file.Close() }
