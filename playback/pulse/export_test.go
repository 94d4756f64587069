package pulse

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// PlayCorked opens a paused playback stream, which no command-line player can, and returns its pause button.
func PlayCorked(t *testing.T, server string) (cork func(bool)) {
	const opCreatePlayer, opCorkPlayer = 3, 41
	c, err := dial(t.Context(), []string{server})
	require.NoError(t, err)
	t.Cleanup(c.close)
	call := func(op opcode, a args, done func(*values)) {
		for c.must(op, a, done); len(c.pending) > 0 && c.err == nil; {
			c.dispatch((<-c.packets).body, func(opcode, *values) {})
		}
		require.NoError(t, c.err)
	}
	call(opAuth, args{}.number(protocolVersion).blob(make([]byte, cookieSize)), nil)
	call(opSetClientName, args{}.properties("application.name", "player"), nil)
	a := args{'a', 3, 1, 0, 0, 0xbb, 0x80, 'm', 1, 0}.number(none).text("").number(none).flag(true)
	a = append(a.number(9600).number(0).number(none).number(0), 'v', 1, 0, 1, 0, 0)
	a = append(append(a, "000000000"...).properties("media.name", "paused"), "0000000"...)
	var channel uint32
	call(opCreatePlayer, a, func(v *values) { channel = v.number() })
	return func(on bool) { call(opCorkPlayer, args{}.number(channel).flag(on), nil) }
}
