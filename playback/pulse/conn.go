package pulse

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"syscall"
	"time"

	"agentd/internal/rawio"
	"agentd/protocol/problem"
)

const (
	headerSize = 20
	// usualPacket holds a batch of PCM.
	usualPacket = 4 << 10
	maxPacket   = 1 << 20
	maxPending  = 1024
	ioTimeout   = 2 * time.Second
)

type packet struct {
	channel uint32
	body    []byte
}

// conn sends commands without waiting for them, since PipeWire may take long over one while levels arrive.
// One goroutine owns it, receives from packets, and calls dispatch for each command.
type conn struct {
	socket  net.Conn
	address string
	// packets is closed when the connection ends. A body lasts until the next packet is taken.
	packets chan packet
	pending map[uint32]func(*values, error)
	nextTag uint32
	// err is the first fault, which ends the connection.
	err error
}

// dial connects to the first of the servers that is there.
func dial(ctx context.Context, servers []string) (*conn, error) {
	var failure error
	for _, server := range servers {
		network, address := parseServer(server)
		socket, err := (&net.Dialer{Timeout: ioTimeout}).DialContext(ctx, network, address)
		if err == nil {
			c := &conn{socket: socket, address: address, packets: make(chan packet), pending: map[uint32]func(*values, error){}}
			go c.read()
			return c, nil
		}
		if failure == nil {
			failure = dialProblem(address, err)
		}
	}
	return nil, failure
}

func dialProblem(address string, err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		return problem.SoundServerDenied.With(address)
	case errors.Is(err, syscall.EAGAIN): // Its queue of connections is full.
		return problem.SoundServerFrozen.With(address)
	}
	return problem.NoSoundServer.With(address)
}

func (c *conn) read() {
	defer close(c.packets)
	in := bufio.NewReader(rawio.New(c.socket.(syscall.Conn))) // Unix and TCP connections both are one.
	header := make([]byte, headerSize)
	// One buffer is filled while the other is in use, so that recording makes no garbage.
	for spare, inUse := make([]byte, usualPacket), make([]byte, usualPacket); ; spare, inUse = inUse, spare {
		if _, err := io.ReadFull(in, header); err != nil {
			return
		}
		size := binary.BigEndian.Uint32(header)
		if size > maxPacket {
			return
		}
		p := packet{channel: binary.BigEndian.Uint32(header[4:]), body: slices.Grow(spare[:0], int(size))[:size]}
		if _, err := io.ReadFull(in, p.body); err != nil {
			return
		}
		c.packets <- p
	}
}

func (c *conn) close() {
	c.socket.Close()
	for range c.packets { // The reader may be blocked on sending a packet.
	}
}

func (c *conn) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// request sends a command. The answer, or else the server's refusal, goes to done, which may be nil.
func (c *conn) request(op opcode, a args, done func(*values, error)) {
	if len(c.pending) >= maxPending {
		c.fail(problem.SoundServerFrozen.With(c.address))
	}
	if c.err != nil {
		return
	}
	tag := c.nextTag
	c.nextTag = (tag + 1) % none
	c.pending[tag] = done
	message := append(make(args, headerSize).number(uint32(op)).number(tag), a...)
	binary.BigEndian.PutUint32(message, uint32(len(message)-headerSize))
	binary.BigEndian.PutUint32(message[4:], none)
	if err := c.write(message, op == opAuth); errors.Is(err, os.ErrDeadlineExceeded) {
		c.fail(problem.SoundServerFrozen.With(c.address))
	} else if err != nil {
		c.fail(problem.SoundServerHungUp.With(c.address))
	}
}

// mustRequest is request for a command that a working server never refuses.
func (c *conn) mustRequest(op opcode, a args, done func(*values)) {
	c.request(op, a, func(v *values, err error) {
		if err != nil {
			c.fail(fmt.Errorf("command %d: %w", op, err))
		} else if done != nil {
			done(v)
		}
	})
}

func (c *conn) write(message []byte, identify bool) error {
	if err := c.socket.SetWriteDeadline(time.Now().Add(ioTimeout)); err != nil {
		return err
	}
	if local, ok := c.socket.(*net.UnixConn); ok && identify {
		// PulseAudio admits its own user, and in system mode the group pulse-access, by these credentials.
		self := syscall.Ucred{Pid: int32(os.Getpid()), Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())}
		_, _, err := local.WriteMsgUnix(message, syscall.UnixCredentials(&self), nil)
		return err
	}
	_, err := c.socket.Write(message)
	return err
}

// dispatch gives an answer to its request's callback, and any other command to onEvent.
func (c *conn) dispatch(body []byte, onEvent func(opcode, *values)) {
	v := &values{rest: body}
	op, tag := opcode(v.number()), v.number()
	if op == opReply || op == opError {
		var err error
		if op == opError {
			err = fmt.Errorf("the sound server answered with error %d", v.number())
		}
		done := c.pending[tag]
		delete(c.pending, tag)
		if done != nil {
			done(v, err)
		}
	} else {
		onEvent(op, v)
	}
	c.fail(v.err)
}
