package wyoming

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// newServer returns a server with no listener, its problems, and a function that gives it a frame.
func newServer(t *testing.T, emit func(protocol.Message)) (*Server, *health.Board, func(header string)) {
	board := health.NewBoard(slog.New(slog.DiscardHandler))
	server := New(Config{}, source.Host{Health: board.Part("wyoming"), Transcripts: func() bool { return false }, Emit: emit})
	return server, board, func(header string) {
		f, err := readFrame(lines.NewReader(strings.NewReader(header+"\n"), protocol.MaxLine))
		require.NoError(t, err)
		server.handleFrame(&peer{}, f)
	}
}

func TestAPlayedThatNeverComesIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		messages := make(chan protocol.Message, 8)
		_, _, send := newServer(t, func(message protocol.Message) { messages <- message })
		send(`{"type":"audio-start"}`)
		send(`{"type":"audio-stop","data":{"timestamp":1000}}`)
		<-messages
		<-messages
		assert.Contains(t, (<-messages).Inputs, state.Input{Kind: state.PlayerUnsure})
	})
}

func TestStuckListeningIsAProblemAndStaysLit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		messages := make(chan protocol.Message, 8)
		_, board, send := newServer(t, func(message protocol.Message) { messages <- message })
		send(`{"type":"detection"}`)
		<-messages
		time.Sleep(24 * time.Second)
		assert.Empty(t, board.Problems())
		time.Sleep(2 * time.Second)
		require.Len(t, board.Problems(), 1)
		assert.Equal(t, "listening_stuck", board.Problems()[0].Code)
		assert.Empty(t, (<-messages).Inputs)
		send(`{"type":"pause-satellite"}`)
		assert.Empty(t, board.Problems())
	})
}
