package socket

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
)

func serve(t *testing.T) (s *Server, dial func(text string) net.Conn) {
	listener, err := Listen(filepath.Join(t.TempDir(), "s"))
	require.NoError(t, err)
	s = Serve([]Listener{{Listener: listener}}, health.NewBoard(slog.New(slog.DiscardHandler)), func(int) {})
	t.Cleanup(func() {
		s.Stop()
		for range s.Arrivals() {
			continue
		}
		s.Close()
	})
	return s, func(text string) net.Conn {
		conn, err := net.Dial("unix", listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, text)
		require.NoError(t, err)
		return conn
	}
}

func TestFloodsShareOneTurn(t *testing.T) {
	for name, line := range map[string]string{"short": "flood", "long": strings.Repeat("x", 5000)} {
		t.Run(name, func(t *testing.T) {
			const flooders = 100
			s, dial := serve(t)
			for range flooders {
				dial(strings.Repeat(line+"\n", 100_000/len(line)))
			}
			seen := map[*Client]bool{}
			for len(seen) < flooders {
				seen[(<-s.Arrivals()).Client] = true
			}
			assert.Less(t, linesAheadOfANewOne(s, dial, ""), flooders/4)
		})
	}
}

func TestAShortLineAfterALongOneDoesNotWaitForAFlood(t *testing.T) {
	s, dial := serve(t)
	s.floodTurn <- struct{}{}
	defer func() { <-s.floodTurn }()
	long := strings.Repeat("x", 2*floodBytes)
	conn := dial(long + "\n")
	require.Equal(t, long, (<-s.Arrivals()).Line)
	_, err := io.WriteString(conn, "light\n")
	require.NoError(t, err)
	select {
	case arrival := <-s.Arrivals():
		assert.Equal(t, "light", arrival.Line)
	case <-time.After(10 * time.Second):
		t.Error("it waits for the flood's turn")
	}
}

func TestCostlyRequestsShareOneTurn(t *testing.T) {
	const askers = 100
	s, dial := serve(t)
	for i := range askers {
		dial(strings.Repeat([]string{`{"request":"status"}`, `{"request": "Record"}`}[i%2]+"\n", 20))
	}
	for seen := map[*Client]bool{}; len(seen) < askers; {
		seen[(<-s.Arrivals()).Client] = true
		time.Sleep(time.Millisecond) // Without this, the first clients would be done before the last begin.
	}
	// agentd send and the clients begin with such requests.
	for _, opening := range []string{"", `{"request":"report_unknown"}` + "\n", `{"request":"watch"}` + "\n"} {
		assert.Less(t, linesAheadOfANewOne(s, dial, opening), askers/4, opening)
	}
}

func linesAheadOfANewOne(s *Server, dial func(string) net.Conn, opening string) (ahead int) {
	dial(opening + "light\n")
	for ; (<-s.Arrivals()).Line != "light"; ahead++ {
		time.Sleep(5 * time.Millisecond) // This is a loop that a slow broker holds back.
	}
	return ahead
}

func TestAWholeLineDoesNotWaitForUnfinishedOnes(t *testing.T) {
	s, dial := serve(t)
	for range openPlaces {
		require.True(t, s.openRoom.tryEnter())
	}
	line := strings.Repeat("x", 100_000)
	dial(line + "\r\n")
	assert.Equal(t, line, (<-s.Arrivals()).Line)
}

func TestALineThatIsCutShortCountsAsLost(t *testing.T) {
	for _, test := range []struct{ line, want string }{
		{"first", "first\n" + `{"error":"dropped 1 line(s) that this client did not read in time","dropped":1}` + "\nthird\n"},
		{"fi" + strings.Repeat("r", maxBegun), "fi\n" + `{"error":"dropped 2 line(s) that this client did not read in time","dropped":2}` + "\nthird\n"},
	} {
		var b backlog
		var written strings.Builder
		b.add([]byte(test.line))
		b.add([]byte("second"))
		require.Error(t, b.writeTo(func(data []byte) (int, error) {
			if written.Len() > 0 {
				return 0, io.ErrShortWrite
			}
			return written.Write(data[:2])
		}))
		b.giveWay()
		assert.LessOrEqual(t, b.memory(), len("rst\n"))
		b.add([]byte("third"))
		require.NoError(t, b.writeTo(written.Write))
		assert.Equal(t, test.want, written.String())
	}
}

func TestSuccessiveConnectionsKeepTheirOrder(t *testing.T) {
	s, dial := serve(t)
	var want, got []string
	for i := range 50 {
		want = append(want, fmt.Sprint("on", i), fmt.Sprint("off", i))
		dial(fmt.Sprintf("on%d\noff%[1]d\n", i)).Close()
		if i%10 == 0 {
			dial("") // A client that stays holds up no other.
		}
	}
	for len(got) < len(want) {
		if arrival := <-s.Arrivals(); arrival.Err == nil {
			got = append(got, arrival.Line)
		}
	}
	assert.Equal(t, want, got)
}

func TestANewClientDoesNotWaitForAFloodThatHasHungUp(t *testing.T) {
	s, dial := serve(t)
	s.floodTurn <- struct{}{}
	defer func() { <-s.floodTurn }()
	s.mu.Lock() // This holds up the admission until the first client has left.
	dial(strings.Repeat("flood\n", 10_000)).Close()
	dial("light\n")
	s.mu.Unlock()
	assert.Equal(t, "light", (<-s.Arrivals()).Line)
}

func TestAFloodLeavesTheThreadToOtherGoroutines(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // The daemon runs on one.
	const line, lines = "flood\n", 25_000
	s, dial := serve(t)
	dial(strings.Repeat(line, lines))
	var ran atomic.Bool
	longest, waited := 0, 0
	ran.Store(true)
	for range lines {
		if waited++; ran.Swap(false) {
			waited = 0
			go ran.Store(true)
		}
		longest = max(longest, waited)
		<-s.Arrivals()
	}
	assert.Less(t, longest, 8*shortLine/len(line))
}
