package wyoming

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

func TestAStoppedBellDoesNotShowAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rung := make(chan string, 8)
		server, _, send := newServer(t, func(message protocol.Message) {
			for _, input := range message.Inputs {
				if input.Kind == state.RingTimer {
					rung <- input.Timer.ID
				}
			}
		})
		send(`{"type":"timer-started","data":{"id":"a","total_seconds":10}}`)
		send(`{"type":"timer-started","data":{"id":"b","total_seconds":20}}`)
		time.Sleep(15 * time.Second)
		server.Command(state.AskTimerStop)
		time.Sleep(2 * time.Minute)
		send(`{"type":"timer-finished","data":{"id":"a"}}`)
		send(`{"type":"timer-finished","data":{"id":"b"}}`)
		require.Len(t, rung, 3)
		assert.Equal(t, "abb", <-rung+<-rung+<-rung)
	})
}
