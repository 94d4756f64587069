package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
)

// BenchmarkOwnersLine times a flag with an id, from clients that each own a link and take turns.
func BenchmarkOwnersLine(b *testing.B) {
	lines := make([]string, 4099) // No source sees an id again while it remembers it.
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"event_id":"%d","event_type":"state.listening","payload":{"value":%t}}`, i, i%4 < 2)
	}
	for _, owners := range []int{1, 2, mostClients} {
		b.Run(fmt.Sprint(owners), func(b *testing.B) {
			b.ReportAllocs()
			e := engine.New(engine.Settings{Monitor: playback.None})
			for client := range owners {
				require.NoError(b, fromClient(e, client+1, ownLink))
			}
			for i := 0; b.Loop(); i++ {
				if err := fromClient(e, i%owners+1, lines[i%len(lines)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
