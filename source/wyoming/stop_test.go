package wyoming

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

func TestAStoppedBellDoesNotShowAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rung := make(chan string, 8)
		server := New(Config{}, source.Host{Transcripts: func() bool { return false }, Emit: func(message protocol.Message) {
			for _, input := range message.Inputs {
				if input.Kind == state.RingTimer {
					rung <- input.Timer.ID
				}
			}
		}})
		send := func(header string) {
			f, err := readFrame(lines.NewReader(strings.NewReader(header+"\n"), protocol.MaxLine))
			require.NoError(t, err)
			server.handleFrame(&peer{}, f)
		}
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
