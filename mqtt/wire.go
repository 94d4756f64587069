package mqtt

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// maxIncoming is the largest packet that is read into memory.
const maxIncoming = 32 << 10

// wire is the connection as paho sees it. Left alone, paho makes a system call for each packet that it writes and
// three for each that it reads, and can refuse an oversized message only by hanging up: for ever, if it is retained.
type wire struct {
	net.Conn
	oversized func()

	in     *bufio.Reader
	header []byte
	body   int // The unread bytes of the current packet, after its header.

	// held counts the messages that are yet to be written before a flush.
	held atomic.Int32
	mu   sync.Mutex
	out  *bufio.Writer
}

func newWire(conn net.Conn, oversized func()) *wire {
	return &wire{Conn: conn, oversized: oversized, in: bufio.NewReader(conn), out: bufio.NewWriterSize(conn, 16<<10)}
}

// gather makes the next count messages leave together.
func (w *wire) gather(count int) { w.held.Add(int32(count)) }

// Write takes one whole packet.
func (w *wire) Write(packet []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := w.out.Write(packet)
	if err != nil || isPublish(packet[0]) && w.held.Add(-1) > 0 {
		return n, err
	}
	return n, w.out.Flush()
}

// SetWriteDeadline does nothing: a session times the broker's answers instead, and closes the connection.
func (w *wire) SetWriteDeadline(time.Time) error { return nil }

// Read passes over oversized messages. All subscriptions are at QoS 0, so none needs an answer.
func (w *wire) Read(p []byte) (int, error) {
	for len(w.header) == 0 && w.body == 0 {
		if err := w.nextPacket(); err != nil {
			return 0, err
		}
	}
	if len(w.header) > 0 {
		n := copy(p, w.header)
		w.header = w.header[:copy(w.header, w.header[n:])]
		return n, nil
	}
	n, err := w.in.Read(p[:min(len(p), w.body)])
	w.body -= n
	return n, err
}

func (w *wire) nextPacket() error {
	kind, err := w.in.ReadByte()
	if err != nil {
		return err
	}
	size, err := binary.ReadUvarint(w.in)
	switch {
	case err != nil:
		return err
	case size <= maxIncoming:
		w.header, w.body = binary.AppendUvarint(append(w.header, kind), size), int(size)
		return nil
	case isPublish(kind):
		w.oversized()
		_, err = io.CopyN(io.Discard, w.in, int64(size))
		return err
	default:
		return packets.ErrPacketTooLarge
	}
}

func isPublish(firstByte byte) bool { return firstByte>>4 == packets.Publish }
