package mqtt

import (
	"context"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/testbed"
)

func TestOnlyThisMachineIsKnockedAt(t *testing.T) {
	assert.Len(t, endpoint{host: "localhost"}.loopbackAddresses(), 2)
	assert.Len(t, endpoint{host: "::1"}.loopbackAddresses(), 1)
	assert.Nil(t, endpoint{host: "192.0.2.1"}.loopbackAddresses())
	assert.Nil(t, endpoint{host: "broker"}.loopbackAddresses())
}

func TestKnockingEndsWithAListenerOrTheContext(t *testing.T) {
	t.Parallel()
	address := testbed.ReserveAddress(t)
	addresses := []netip.AddrPort{netip.MustParseAddrPort(address)}
	require.Eventually(t, func() bool { return !knock(addresses[0]) }, answerTimeout, earlierWait)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, awaitListener(ctx, addresses))

	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, awaitListener(t.Context(), addresses))
}
