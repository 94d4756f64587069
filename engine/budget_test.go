package engine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

const ownLink = `{"event_type":"link.connected","payload":{"value":true}}`

func fromClient(e *engine.Engine, client int, text string) error {
	line, err := protocol.Parse(text)
	if err == nil {
		_, err = e.Handle(0, engine.Origin{Client: uint32(client)}, engine.Message{Line: &line})
	}
	return err
}

func TestAClientPastTheLimitOfLinksIsToldAndStillHeard(t *testing.T) {
	e, late := engine.New(engine.Settings{}), engine.MaxLinks+1
	for client := 1; client < late; client++ {
		require.NoError(t, fromClient(e, client, ownLink))
	}
	require.NoError(t, fromClient(e, 1, ownLink), "an owner may repeat itself")
	require.ErrorContains(t, fromClient(e, late, ownLink), "too many clients own a link")
	require.NoError(t, fromClient(e, late, `{"event_type":"state.listening","payload":{"value":true}}`))
	assert.Equal(t, state.Listening, e.Snapshot().State)

	_, err := e.Handle(0, engine.Origin{Client: 1}, engine.Message{HangUp: true})
	require.NoError(t, err)
	assert.NoError(t, fromClient(e, late, ownLink))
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
