package engine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const (
	ownLink = `{"event_type":"link.connected","payload":{"value":true}}`
	// mostClients is the socket's limit.
	mostClients = 1024
)

func fromClient(e *engine.Engine, client int, text string) error {
	line, err := protocol.Parse(text)
	if err == nil {
		_, err = e.Handle(0, engine.Origin{Client: uint32(client)}, engine.Message{Line: &line})
	}
	return err
}

func hangUp(t *testing.T, e *engine.Engine, client int) {
	_, err := e.Handle(0, engine.Origin{Client: uint32(client)}, engine.Message{HangUp: true})
	require.NoError(t, err)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestEveryClientMayOwnALinkAndItsMuteEndsWithIt(t *testing.T) {
	e := engine.New(engine.Settings{})
	for client := 1; client <= mostClients; client++ {
		require.NoError(t, fromClient(e, client, ownLink))
	}
	for client := mostClients; client > 0; client-- {
		require.NoError(t, fromClient(e, client, `{"event_id":"1","event_type":"device.muted","payload":{"value":true}}`))
		require.True(t, e.Snapshot().Muted, client)
		require.Equal(t, state.Idle, e.Snapshot().State, client)
		hangUp(t, e, client)
		require.False(t, e.Snapshot().Muted, client)
	}
	assert.Equal(t, state.Offline, e.Snapshot().State)
}

func TestAnOwnerTakesLittleMemoryAndGivesItBack(t *testing.T) {
	const batch = 100 // This is enough to fill the budgets that all sources share.
	e, lines := engine.New(engine.Settings{Transcripts: true}), testbed.FullOwnerLines()
	heapAfter := func(first int, each func(client int)) int {
		for client := first; client < first+batch; client++ {
			each(client)
		}
		return liveHeap()
	}
	fill := func(client int) {
		for _, line := range lines {
			err := fromClient(e, client, line)
			if err != nil && !strings.HasSuffix(line, `"payload":{}}`) {
				require.Regexp(t, "timers over all sources|were dropped", err.Error(), line)
			}
		}
	}
	empty, one, two := liveHeap(), heapAfter(1, fill), heapAfter(1+batch, fill)
	t.Logf("%d bytes for each owner, and %d KiB with the first %d", (two-one)/batch, (one-empty)>>10, batch)
	assert.Less(t, (two-one)/batch, 3600)
	assert.Less(t, one-empty, 2<<20)

	leave := func(client int) { hangUp(t, e, client) }
	heapAfter(1, leave)
	assert.Less(t, heapAfter(1+batch, leave)-empty, 130<<10)
	runtime.KeepAlive(e)
	runtime.KeepAlive(lines)
}

func TestOwnersThatComeAndGoInOneReplyLeaveNothingBehind(t *testing.T) {
	e := engine.New(engine.Settings{})
	before := liveHeap()
	for client := 1; client <= 2*mostClients; client++ {
		require.NoError(t, fromClient(e, client, ownLink))
		require.NoError(t, fromClient(e, client, `{"event_type":"state.speaking","payload":{"value":true}}`))
		if client > 1 {
			hangUp(t, e, client)
		}
	}
	assert.Less(t, liveHeap()-before, 100<<10)
	assert.Equal(t, state.Speaking, e.Snapshot().State)
}

func TestLongIDsOfSoundsAreToldApart(t *testing.T) {
	e := engine.New(engine.Settings{Monitor: playback.Player, MaxTail: time.Hour})
	url := strings.Repeat("long/", 100)
	send := func(at time.Duration, eventType, payload string) state.State {
		line, err := protocol.Parse(fmt.Sprintf(`{"event_type":%q,"payload":{%s}}`, eventType, payload))
		require.NoError(t, err)
		_, err = e.Handle(at*time.Second, engine.Origin{Client: 1}, engine.Message{Line: &line})
		require.NoError(t, err)
		return e.Snapshot().State
	}
	send(1, "playback.started", `"id":"`+url+`chime"`)
	send(5, "state.speaking", `"value":true`)
	send(5, "playback.started", `"id":"`+url+`reply"`)
	send(7, "state.speaking", `"value":false`)
	assert.Equal(t, state.Speaking, send(8, "playback.finished", `"id":"`+url+`chime"`))
	assert.Equal(t, state.Idle, send(9, "playback.finished", `"id":"`+url+`reply"`))
}

func TestTheSourceWithTheMostChunksGivesWay(t *testing.T) {
	e := engine.New(engine.Settings{})
	chunk := func(client int, packet string) error {
		return fromClient(e, client, `{"event_type":"rtc.stream_message","payload":{"value":"`+packet+`"}}`)
	}
	for client := 1; client <= 6; client++ {
		require.NoError(t, fromClient(e, client, ownLink))
	}
	require.NoError(t, chunk(6, "m|1|2|eyJvYmplY3QiOiJtZXNz"))
	for client := 1; client <= 5; client++ {
		require.NoError(t, chunk(client, "m|1|3|"+strings.Repeat("A", 250_000-client)))
	}
	require.ErrorContains(t, chunk(1, "m|2|3|AAAA"), "were dropped")
	require.NoError(t, chunk(1, "n|1|2|AAAA"), "it is told once")
	require.NoError(t, chunk(2, "m|2|3|AAAA"))

	line, err := protocol.Parse(`{"event_type":"rtc.stream_message","payload":{"value":"m|2|2|YWdlLmludGVycnVwdCJ9"}}`)
	require.NoError(t, err)
	result, err := e.Handle(0, engine.Origin{Client: 6}, engine.Message{Line: &line})
	require.NoError(t, err)
	assert.Equal(t, "message.interrupt", result.Republish.Type, "the small message is whole")
}

func TestTheStreamWithTheMostLevelsGivesWay(t *testing.T) {
	e := engine.New(engine.Settings{Monitor: playback.Tap})
	queue := func(client, seconds int) (dropped int) {
		for ahead := 10; ahead <= seconds; ahead += 10 {
			err := fromClient(e, client, fmt.Sprintf(`{"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"levels","ahead_ms":%d,"db":[%s-20]}}`,
				ahead*1000, strings.Repeat("-20,", 999)))
			if err != nil {
				require.ErrorIs(t, err, playback.ErrLevelsDropped)
				dropped++
			}
		}
		return dropped
	}
	require.Zero(t, queue(1, 10))
	for client := 2; client <= 4; client++ {
		require.Zero(t, queue(client, 300), "a few streams may have all of five minutes queued")
	}
	dropped := 0
	for range 2 {
		for client := 5; client <= 32; client++ {
			dropped += queue(client, 300)
		}
	}
	assert.Positive(t, dropped)
	assert.Zero(t, queue(1, 10))
}

func TestReadingALineTakesMemoryInProportion(t *testing.T) {
	fill := func(format, item string) string {
		return fmt.Sprintf(format, strings.Repeat(item+",", 250_000/(len(item)+1))+item)
	}
	for line, cause := range map[string]string{
		fill(`{%s}`, `"":0`): "at most 1024 keys",
		fill(`{"event_type":"agent.error","payload":{%s}}`, `"":0`):                                    "payload.*: want at most 1024 keys",
		fill(`{"event_type":"speech.words","payload":{"words_ms":[%s]}}`, `0`):                         "want two numbers",
		fill(`{"event_type":"speech.words","payload":{"words_ms":[[%s]]}}`, `0`):                       "want two numbers",
		fill(`{"event_type":"speech.words","payload":{"words_ms":[%s]}}`, `[1000,10]`):                 "",
		fill(`{"eventType":"SNAPSHOT","snapshot":[%s]}`, `{}`):                                         "at most 4096 items",
		fill(`{"eventType":"INTERVAL","interval":{"join":[%s]}}`, `1`):                                 "at most 4096 items",
		fill(`{"event_type":"gemini","payload":{"serverContent":{"modelTurn":{"parts":[%s]}}}}`, `{}`): "at most 4096 items",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := fromClient(engine.New(engine.Settings{}), 1, line)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(3<<20), line[:60])
		if cause == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, cause)
		}
	}
}
