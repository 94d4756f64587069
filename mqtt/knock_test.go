package mqtt

import (
	"context"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyThisMachineIsKnockedAt(t *testing.T) {
	assert.Len(t, endpoint{host: "localhost"}.loopbackAddresses(), 2)
	assert.Len(t, endpoint{host: "::1"}.loopbackAddresses(), 1)
	assert.Nil(t, endpoint{host: "192.0.2.1"}.loopbackAddresses())
	assert.Nil(t, endpoint{host: "broker"}.loopbackAddresses())
}

func TestKnockingEndsWithAListenerOrTheContext(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	addresses := []netip.AddrPort{netip.MustParseAddrPort(listener.Addr().String())}
	require.NoError(t, awaitListener(t.Context(), addresses))

	listener.Close()
	require.Eventually(t, func() bool { return !knock(addresses[0]) }, answerTimeout, earlierWait)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, awaitListener(ctx, addresses))
}
