package lva_test

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/protocol"
	"agentd/source"
	"agentd/source/lva"
	"agentd/state"
	"agentd/test/testbed"
)

func runLVA(t *testing.T, url string) (*testbed.SourceHost, *lva.Client) {
	return testbed.RunSource(t, func(host source.Host) *lva.Client { return lva.New(lva.Config{URL: url}, host) })
}

func TestLVAReconnectsAndDropsStaleCommands(t *testing.T) {
	server := testbed.StartLVA(t)
	server.Stop()
	r, client := runLVA(t, server.URL)
	r.AwaitProblem("unreachable")
	for range 100 {
		client.Command(state.AskListen)
	}

	server.Resume()
	r.Await("lva.link", "lva.snapshot")
	assert.Empty(t, r.Board.Problems())

	server.Stop()
	r.Await("lva.link", "lva.snapshot", "gone")
	server.Resume()
	r.Await("lva.link", "lva.snapshot", "gone", "lva.snapshot")
	assert.Empty(t, server.AwaitCommands(0))

	client.Command(state.AskInterrupt)
	assert.Equal(t, []string{`{"command":"stop_pipeline"}`}, server.AwaitCommands(1))
}

func TestEveryActionIsSentInOrder(t *testing.T) {
	server := testbed.StartLVA(t)
	r, client := runLVA(t, server.URL)
	r.Await("lva.snapshot")
	client.Command("dance")
	for _, action := range append(state.Actions(), state.AskVolumeDown) {
		client.Command(action)
	}
	assert.Equal(t, testbed.LVACommands("stop_pipeline", "start_listening", "mute_mic", "unmute_mic", "stop_timer_ringing",
		"volume_up", "volume_down", "volume_down"), server.AwaitCommands(8))
}

func TestAnInterruptWhileThinkingStopsOnlyThatTurnsReply(t *testing.T) {
	server := testbed.StartLVA(t)
	r, client := runLVA(t, server.URL)
	send := func(events ...string) {
		want := r.Types()
		for _, event := range events {
			want = append(want, "lva."+event)
		}
		server.Send(events...)
		r.Await(want...)
	}
	r.Await("lva.snapshot")
	send("thinking")
	client.Command(state.AskInterrupt)
	server.AwaitCommands(1)
	send("tts_text", "tts_speaking")
	server.AwaitCommands(2)

	send("tts_finished", "thinking")
	client.Command(state.AskInterrupt)
	server.AwaitCommands(3)
	send("tts_finished", "thinking", "tts_speaking", "tts_finished")
	client.Command(state.AskMute)
	assert.Equal(t, testbed.LVACommands("stop_pipeline", "stop_pipeline", "stop_pipeline", "mute_mic"), server.AwaitCommands(4))
}

func TestABellThatWasOnlySilencedIsStopped(t *testing.T) {
	server := testbed.StartLVA(t)
	r, client := runLVA(t, server.URL)
	server.Send(ringing("a"), "tts_speaking")
	r.Await("lva.snapshot", "lva.timer_ringing", "lva.tts_speaking")
	client.Command(state.AskVolumeUp)
	server.AwaitCommands(1)
	server.Send("tts_finished")
	server.AwaitCommands(2)
	server.Send(ringing("b"), mute)
	assert.Equal(t, testbed.LVACommands("volume_up", "stop_timer_ringing", "stop_timer_ringing"), server.AwaitCommands(3))
}

func TestTheClientEndsATimerThatNeverRings(t *testing.T) {
	server := testbed.StartLVA(t)
	r, _ := runLVA(t, server.URL)
	server.Send(ticking("a", 0))
	r.Await("lva.snapshot", "lva.timer_ticking", "lva.timeout")
	assert.Equal(t, state.ClearTimer, r.Messages()[2].Inputs[0].Kind)
}

func TestLVAGoesOnAfterBadMessages(t *testing.T) {
	server := testbed.StartLVA(t)
	r, _ := runLVA(t, server.URL)
	server.SendRaw("junk")
	server.Send("media_player_playing", `tts_text {"text": "`+strings.Repeat("a", protocol.MaxLine-100)+`"}`)
	r.Await("lva.snapshot", "lva.tts_text")
	assert.Contains(t, r.Log.String(), "malformed JSON")

	server.SendRaw(strings.Repeat("a", protocol.MaxLine+1))
	r.Await("lva.snapshot", "lva.tts_text", "gone", "lva.snapshot")
	assert.Contains(t, r.Log.String(), "over 256 KiB")
}

func TestTranscriptsFollowTheHostOnOneConnection(t *testing.T) {
	server := testbed.StartLVA(t)
	r, _ := runLVA(t, server.URL)
	server.Send(`stt_text {"text": "my PIN"}`)
	r.Await("lva.snapshot", "lva.stt_text")
	r.Transcripts.Store(true)
	server.Send(`stt_text {"text": "my PIN"}`)
	r.Await("lva.snapshot", "lva.stt_text", "lva.stt_text")
	assert.NotContains(t, string(r.Messages()[1].Echo()), "my PIN")
	assert.Contains(t, string(r.Messages()[2].Echo()), "my PIN")
}

// hijackable lets websocket.Accept answer on a pipe.
type hijackable struct {
	*httptest.ResponseRecorder
	conn net.Conn
}

func (h hijackable) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	response := http.Response{StatusCode: h.Code, ProtoMajor: 1, ProtoMinor: 1, Header: h.Header()}
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), response.Write(h.conn)
}

// freezable stops its reader, as SIGSTOP or a pulled cable would, and counts what reached it.
type freezable struct {
	net.Conn
	frozen atomic.Bool
	reads  atomic.Int32
}

func (f *freezable) Read(p []byte) (int, error) {
	for {
		if n, err := f.Conn.Read(p); err != nil || !f.frozen.Load() {
			f.reads.Add(1)
			return n, err
		}
	}
}

// runOnPipe connects a client to a server in memory, which sends its snapshot and refuses any later dial.
func runOnPipe(t *testing.T, dials *atomic.Int32) (*testbed.SourceHost, *freezable, *websocket.Conn) {
	near, far := net.Pipe()
	server, accepted := &freezable{Conn: far}, make(chan *websocket.Conn, 1)
	go func() {
		request, err := http.ReadRequest(bufio.NewReader(far))
		if !assert.NoError(t, err) {
			return
		}
		conn, err := websocket.Accept(hijackable{httptest.NewRecorder(), server}, request, nil)
		if assert.NoError(t, err) && assert.NoError(t, conn.Write(t.Context(), websocket.MessageText, []byte(testbed.LVAEvent(snapshot)))) {
			accepted <- conn
			_, _, _ = conn.Read(context.Background()) // answers pings until the client leaves
			_ = conn.CloseNow()
		}
	}()
	r, _ := testbed.RunSource(t, func(host source.Host) *lva.Client {
		client := lva.New(lva.Config{URL: "ws://127.0.0.1:6055"}, host)
		client.DialWith(func() (net.Conn, error) {
			if dials.Add(1) > 1 {
				return nil, syscall.ECONNREFUSED
			}
			return near, nil
		})
		return client
	})
	return r, server, <-accepted
}

func TestStuckListeningIsAProblemAndStaysLit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, conn := runOnPipe(t, new(atomic.Int32))
		send := func(event string) {
			require.NoError(t, conn.Write(t.Context(), websocket.MessageText, []byte(testbed.LVAEvent(event))))
			synctest.Wait()
		}
		send("listening")
		time.Sleep(59 * time.Second)
		assert.Empty(t, r.Board.Problems())
		time.Sleep(2 * time.Second)
		r.AwaitProblem("listening_stuck")
		assert.Empty(t, r.Messages()[2].Inputs)
		send(`volume_changed {"volume": 0.5}`)
		assert.Len(t, r.Board.Problems(), 1)
		send(mute)
		assert.Empty(t, r.Board.Problems())
	})
}

func TestADisconnectedIsBelievedWhenNoSnapshotCanBeHad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, conn := runOnPipe(t, new(atomic.Int32))
		time.Sleep(time.Second)
		require.NoError(t, conn.Write(t.Context(), websocket.MessageText, []byte(testbed.LVAEvent("disconnected"))))
		r.Await("lva.snapshot", "lva.disconnected")
		assert.Equal(t, []state.Input{source.Lower(state.SetLink)}, r.Messages()[1].Inputs)
	})
}

func TestADeadLVAIsNoticedWithFewWakeUps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int32
		r, server, conn := runOnPipe(t, &dials)
		for range 180 {
			time.Sleep(20 * time.Second)
			require.NoError(t, conn.Ping(t.Context()))
		}
		assert.EqualValues(t, 180, server.reads.Swap(0), "a server that pings gets only its pongs")

		time.Sleep(time.Hour)
		assert.EqualValues(t, 3600/23, server.reads.Load(), "one that does not is pinged")
		assert.Equal(t, []string{"lva.snapshot"}, r.Types())

		server.frozen.Store(true)
		time.Sleep(28 * time.Second)
		assert.Equal(t, []string{"lva.snapshot", "gone"}, r.Types())
		assert.Contains(t, r.Log.String(), "did not answer in time")

		time.Sleep(time.Hour)
		assert.Len(t, r.Types(), 2, "nothing but link-downs for the whole outage")
		assert.InDelta(t, 305, dials.Load(), 25)
	})
}

func TestCheckLVA(t *testing.T) {
	check := func(url string) (summary, code string) {
		summary, err := lva.Check(t.Context(), lva.Config{URL: url})
		if err != nil {
			require.NotEmpty(t, health.AsProblem(err).Fix)
			code = health.AsProblem(err).Code
		}
		return summary, code
	}
	server := testbed.StartLVA(t)
	summary, _ := check(server.URL)
	assert.Contains(t, summary, "Home Assistant is connected")

	server.Greet(testbed.LVASnapshot(false, false))
	_, code := check(server.URL)
	assert.Equal(t, "no_home_assistant", code)

	server.Greet("auth_required")
	_, code = check(server.URL)
	assert.Equal(t, "wrong_server", code)

	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	_, code = check("ws://" + web.Listener.Addr().String())
	assert.Equal(t, "wrong_server", code)

	_, code = check("ws://" + testbed.ReserveAddress(t))
	assert.Equal(t, "unreachable", code)
}
