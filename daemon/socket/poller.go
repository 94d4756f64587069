package socket

import (
	"os"

	"golang.org/x/sys/unix"
)

// poller tells when full sockets have room again. A goroutine for each would take more memory than their backlogs may.
type poller struct {
	fd   int
	file *os.File
}

// newPoller panics if the kernel refuses, as Go's runtime does for its own epoll.
func newPoller() poller {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		panic(os.NewSyscallError("epoll_create1", err))
	}
	return poller{fd, os.NewFile(uintptr(fd), "epoll")}
}

// add asks for word of room in a client's socket, until that is closed.
func (p poller) add(socket uintptr, client uint32) {
	// It fails if the socket has been added before.
	_ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, int(socket), &unix.EpollEvent{Events: unix.EPOLLOUT | unix.EPOLLET, Fd: int32(client)})
}

// run calls hasRoom for each client whose socket has gained room, until the poller's file is closed.
func (p poller) run(hasRoom func(client uint32)) {
	raw, _ := p.file.SyscallConn() // Both fail only once the file is closed.
	_ = raw.Read(func(fd uintptr) bool {
		for events := make([]unix.EpollEvent, 16); ; {
			n, _ := unix.EpollWait(int(fd), events, 0)
			if n <= 0 {
				return false
			}
			for _, event := range events[:n] {
				hasRoom(uint32(event.Fd))
			}
		}
	})
}
