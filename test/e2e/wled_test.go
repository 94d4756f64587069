package e2e

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/state"
	"agentd/test/testbed"
)

func TestWLEDIsHandedBackAfterACrash(t *testing.T) {
	wled, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer wled.Close()
	require.NoError(t, wled.SetDeadline(time.Now().Add(testbed.Patience)))
	next := func() string {
		packet := make([]byte, 1500)
		n, _, err := wled.ReadFrom(packet)
		require.NoError(t, err)
		return string(packet[:n])
	}
	const blue, release = "\x02\x02\x00\x2c\xff\x00\x2c\xff", "\x02\x00"

	d := testbed.StartDaemon(t, fmt.Sprintf("leds: {driver: wled, host: '%s', count: 2, theme: {listening: {pattern: solid}}}", wled.LocalAddr()))
	d.Dial().Send(testbed.Flag(state.Listening, true))
	for packet := next(); packet != blue; packet = next() {
		assert.Len(t, packet, len(blue), "the daemon may first show that it is offline")
	}
	assert.Equal(t, blue, next(), "a still picture comes again")

	d.Kill()
	assert.Zero(t, d.Run("leds", "off").Exit)
	for packet := next(); packet != release; packet = next() {
		assert.Equal(t, blue, packet)
	}
}
