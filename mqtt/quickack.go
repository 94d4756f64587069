package mqtt

import (
	"io"
	"net"

	"golang.org/x/sys/unix"
)

// quickAckReader acknowledges what it reads at once, where Linux would wait up to 40 ms for data to go with it.
// By default Mosquitto sends nothing more until then, so a command would wait behind the PUBACK of the last one's answer.
type quickAckReader struct {
	io.Reader
	socket *net.TCPConn
}

func (r quickAckReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	// The option does not last. Setting it fails only on a closed socket, where the next read fails too.
	if raw, err := r.socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	}
	return n, err
}
