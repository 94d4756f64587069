package mqtt

import (
	"context"
	"encoding/binary"
	"net/netip"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Many devices run for months with the default config and no broker. Dialling in the ordinary way wakes such a
// device six times an attempt, since Go's timers and system calls each rouse the runtime's monitor thread.
// A kernel timer and raw system calls, none of which can block, wake it once.

// loopbackAddresses returns where the broker would listen if it is on this machine, and otherwise nil.
func (e endpoint) loopbackAddresses() []netip.AddrPort {
	hosts := []string{e.host}
	if e.host == "localhost" {
		hosts = []string{"127.0.0.1", "::1"}
	}
	var addresses []netip.AddrPort
	for _, host := range hosts {
		if address, err := netip.ParseAddr(host); err == nil && address.IsLoopback() {
			addresses = append(addresses, netip.AddrPortFrom(address, e.port))
		}
	}
	return addresses
}

// awaitListener knocks every retryInterval until one of the loopback addresses may be listening, or ctx ends.
func awaitListener(ctx context.Context, addresses []netip.AddrPort) error {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return err
	}
	timer := os.NewFile(uintptr(fd), "timer")
	defer timer.Close()
	interval := unix.NsecToTimespec(retryInterval.Nanoseconds())
	if err := unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: interval, Interval: interval}, nil); err != nil {
		return err
	}
	raw, err := timer.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { timer.Close() })()
	return raw.Read(func(fd uintptr) (done bool) {
		var ticks uint64
		_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&ticks)), unsafe.Sizeof(ticks))
		return errno == 0 && slices.ContainsFunc(addresses, knock)
	})
}

// knock reports whether a connection to a loopback address is not refused.
func knock(address netip.AddrPort) bool {
	var port [2]byte
	binary.BigEndian.PutUint16(port[:], address.Port())
	networkOrder := binary.NativeEndian.Uint16(port[:])

	family, size := unix.AF_INET6, uintptr(unix.SizeofSockaddrInet6)
	name := unsafe.Pointer(&unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: networkOrder, Addr: address.Addr().As16()})
	if address.Addr().Is4() {
		family, size = unix.AF_INET, unix.SizeofSockaddrInet4
		name = unsafe.Pointer(&unix.RawSockaddrInet4{Family: unix.AF_INET, Port: networkOrder, Addr: address.Addr().As4()})
	}
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	_, _, errno := unix.RawSyscall(unix.SYS_CONNECT, uintptr(socket), uintptr(name), size)
	if errno == unix.EINPROGRESS {
		// On loopback the answer is already there, and a second call reads it.
		_, _, errno = unix.RawSyscall(unix.SYS_CONNECT, uintptr(socket), uintptr(name), size)
	}
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(socket), 0, 0)
	return errno == 0 || errno == unix.EISCONN || errno == unix.EALREADY
}
