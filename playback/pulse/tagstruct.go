package pulse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"time"
)

// none is the protocol's "no index", and the channel on which commands travel.
const none = math.MaxUint32

var errMalformed = errors.New("the sound server sent a malformed message")

// args builds a command's values. Each is a type letter and then its bytes, high byte first.
type args []byte

func (a args) number(n uint32) args { return binary.BigEndian.AppendUint32(append(a, 'L'), n) }

func (a args) text(s string) args {
	if s == "" {
		return append(a, 'N')
	}
	return append(append(append(a, 't'), s...), 0)
}

func (a args) blob(b []byte) args {
	return append(binary.BigEndian.AppendUint32(append(a, 'x'), uint32(len(b))), b...)
}

func (a args) flag(on bool) args {
	if on {
		return append(a, '1')
	}
	return append(a, '0')
}

// properties takes keys and values in turn.
func (a args) properties(pairs ...string) args {
	a = append(a, 'P')
	for i := 0; i < len(pairs); i += 2 {
		value := append([]byte(pairs[i+1]), 0)
		a = a.text(pairs[i]).number(uint32(len(value))).blob(value)
	}
	return a.text("")
}

// values reads a message. After a fault every read gives zero, and err is set.
type values struct {
	rest []byte
	err  error
}

func (v *values) fail() { v.rest, v.err = nil, errMalformed }

func (v *values) take(n int) []byte {
	if n < 0 || n > len(v.rest) {
		v.fail()
		return nil
	}
	taken := v.rest[:n]
	v.rest = v.rest[n:]
	return taken
}

func (v *values) unsigned(size int) (n uint64) {
	for _, b := range v.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (v *values) kind() byte { return byte(v.unsigned(1)) }

func (v *values) expect(kind byte) {
	if v.kind() != kind {
		v.fail()
	}
}

func (v *values) number() uint32 {
	v.expect('L')
	return uint32(v.unsigned(4))
}

func (v *values) duration() time.Duration {
	v.expect('U')
	return time.Duration(min(v.unsigned(8), math.MaxInt32)) * time.Microsecond
}

func (v *values) flag() bool { return v.kind() == '1' }

func (v *values) text() string {
	if v.kind() == 'N' {
		return ""
	}
	text := v.take(bytes.IndexByte(v.rest, 0))
	v.take(1)
	return string(text)
}

func (v *values) properties(each func(key string, value []byte)) {
	v.expect('P')
	for key := v.text(); key != ""; key = v.text() {
		v.number()
		v.expect('x')
		each(key, bytes.TrimSuffix(v.take(int(v.unsigned(4))), []byte{0}))
	}
}

func (v *values) skip(count int) {
	for range count {
		switch v.kind() {
		case 'N', '0', '1':
		case 't':
			v.take(bytes.IndexByte(v.rest, 0) + 1)
		case 'L':
			v.take(4)
		case 'a': // sample format
			v.take(6)
		case 'm': // channel map
			v.take(int(v.unsigned(1)))
		case 'v': // channel volumes
			v.take(4 * int(v.unsigned(1)))
		default:
			v.fail()
		}
	}
}
