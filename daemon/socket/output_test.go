package socket

import (
	"bufio"
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// followers connects clients, and gives both ends of each.
func followers(t *testing.T, count int) (s *Server, clients []*Client, readers []*bufio.Reader) {
	s, dial := serve(t)
	for range count {
		conn := dial("hello\n")
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(10*time.Second)))
		readers = append(readers, bufio.NewReader(conn))
		clients = append(clients, (<-s.Arrivals()).Client)
	}
	return s, clients, readers
}

// kibLine takes 1 KiB with its newline.
var kibLine = bytes.Repeat([]byte("x"), 1023)

func sendKiB(client *Client, count int) {
	for range count {
		client.Send(kibLine)
	}
	client.server.output.flush()
}

func readKiB(t *testing.T, reader *bufio.Reader, count int) {
	for range count {
		line, err := reader.ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, string(kibLine)+"\n", line)
	}
}

func TestTwoClientsEachHaveTheirWholeBacklog(t *testing.T) {
	_, clients, readers := followers(t, 2)
	for _, client := range clients {
		sendKiB(client, 1020)
	}
	for _, reader := range readers {
		readKiB(t, reader, 1020)
	}
}

func TestClientsThatDoNotReadGiveWayBeforeOneThatDoes(t *testing.T) {
	s, clients, readers := followers(t, 7)
	sendKiB(clients[0], 500)
	for _, frozen := range clients[1:] {
		sendKiB(frozen, 100)
	}
	readKiB(t, readers[0], 200)
	for _, frozen := range clients[1:] {
		sendKiB(frozen, 800)
	}
	require.Positive(t, s.Dropped())
	readKiB(t, readers[0], 300)
}

func TestAClientPastItsOwnLimitGetsOnlyWholeLines(t *testing.T) {
	_, clients, readers := followers(t, 1)
	long := bytes.Repeat([]byte("y"), 200_000)
	clients[0].Send(long)
	sendKiB(clients[0], 2000)
	first, err := readers[0].ReadBytes('\n')
	require.NoError(t, err)
	assert.Equal(t, len(long)+1, len(first))
	second, err := readers[0].ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, second, `"dropped":`)
}

func TestAClientThatKeepsUpLosesNothingWhileThePollerIsStarved(t *testing.T) {
	s, clients, readers := followers(t, 1)
	require.NoError(t, s.output.poller.file.SetReadDeadline(time.Now())) // This ends the poller's run.
	sendKiB(clients[0], 500)
	for range 200 {
		readKiB(t, readers[0], 8)
		sendKiB(clients[0], 8)
	}
	assert.Zero(t, s.Dropped())
}
