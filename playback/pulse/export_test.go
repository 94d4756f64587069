package pulse

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func connect(t *testing.T, server string) *conn {
	c, err := dial(t.Context(), []string{server})
	require.NoError(t, err)
	t.Cleanup(c.close)
	require.NoError(t, c.call(opAuth, args{}.number(protocolVersion).blob(make([]byte, cookieSize)), nil))
	require.NoError(t, c.call(opSetClientName, args{}.properties("application.name", "player"), nil))
	return c
}

// call waits for the answer to a command.
func (c *conn) call(op opcode, a args, done func(*values)) error {
	for c.mustRequest(op, a, done); len(c.pending) > 0 && c.err == nil; {
		c.dispatch((<-c.packets).body, func(opcode, *values) {})
	}
	return c.err
}

// Record asks for a monitor's recorder on one stream, and returns the server's refusal.
func Record(t *testing.T, server string, stream uint32) error {
	return connect(t, server).call(opCreateRecorder, pcmSampling.recorderArgs(stream, ""), nil)
}

// PlayCorked opens a paused playback stream, which no command-line player can, and returns its pause button.
func PlayCorked(t *testing.T, server string) (cork func(bool)) {
	const opCreatePlayer, opCorkPlayer = 3, 41
	c := connect(t, server)
	a := args{'a', 3, 1, 0, 0, 0xbb, 0x80, 'm', 1, 0}.number(none).text("").number(none).flag(true)
	a = append(a.number(9600).number(0).number(none).number(0), 'v', 1, 0, 1, 0, 0)
	a = append(append(a, "000000000"...).properties("media.name", "paused"), "0000000"...)
	var channel uint32
	require.NoError(t, c.call(opCreatePlayer, a, func(v *values) { channel = v.number() }))
	return func(on bool) { require.NoError(t, c.call(opCorkPlayer, args{}.number(channel).flag(on), nil)) }
}
