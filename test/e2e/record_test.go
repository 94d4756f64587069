package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func replayEvents(t *testing.T, args ...string) (events []protocol.Event) {
	t.Helper()
	result := testbed.Agentd(t, append([]string{"replay", "--json"}, args...)...)
	require.Equal(t, 0, result.Exit, result.Stderr)
	for line := range strings.Lines(result.Stdout) {
		var event protocol.Event
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

func TestARecordingReplaysToTheSameEventsAndHoldsNoSecret(t *testing.T) {
	d := testbed.StartDaemon(t, "playback: {monitor: tap}\nmqtt: {broker: '', transcripts: true}")
	events := d.Watch()
	file := filepath.Join(d.Dir, "turn.jsonl")
	_, stop := background(t, d.Command("record", file))
	testbed.Until(t, func() bool { info, err := os.Stat(file); return err == nil && info.Size() > 0 }, func() string { return "for the recording to begin" })

	d.Send(
		`{"type":1006,"data":{"token":"SECRET"}}`,
		`{"object":"user.transcription","text":"SECRET","final":true,"turn_id":1}`,
		`{"object":"message.error","module":"llm","code":401,"message":"bad key SECRET"}`,
		`{"event_type":"playback.finished","payload":{"id":"https://tts/?key=SECRET"}}`,
		`{"type":1001,"data":{"state":3}}`,
	)
	wav, err := os.ReadFile(testbed.Speech(t, "Good morning.").Path)
	require.NoError(t, err)
	testbed.Finish(t, d.Command("tap", "--channels", "1"), strings.NewReader(string(wav[44:])))
	d.Send(`{"type":1001,"data":{"state":1}}`)
	events.Await(state.ListeningStarted)
	stop()

	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "SECRET")
	live, replayed := events.Events(), replayEvents(t, file, "--config", d.Config)
	require.Len(t, replayed, len(live))
	for i, event := range replayed {
		assert.Equal(t, live[i].Type, event.Type)
		assert.Equal(t, live[i].EndedBy, event.EndedBy)
		assert.Equal(t, live[i].Reason, event.Reason)
	}
	assert.Contains(t, d.Run("record", file).Stderr, "already exists")
}

func TestReplayHearsAWAV(t *testing.T) {
	speech := testbed.Speech(t, "The kitchen light is on, and the heating will start at seven.")
	wav := speech.Padded(t, 1500*time.Millisecond, 0).Path
	file := testbed.WriteFile(t, "turn.jsonl", fmt.Sprintf(`{"at_ms":500,"line":%s}`+"\n"+`{"at_ms":%d,"line":%s}`,
		testbed.Flag(state.Speaking, true), 500+speech.Length.Milliseconds(), testbed.Flag(state.Speaking, false)))

	events := replayEvents(t, file, "--audio", wav)
	require.Len(t, events, 2)
	assert.Equal(t, state.BySilence, events[1].EndedBy)
	assert.InDelta(t, 1000, *events[1].TailMS, 100)
	assert.InDelta(t, 1500+speech.Length.Milliseconds()+350, *events[1].AtMS, 350)

	assert.Regexp(t, `server +█+·+ +done at.*\n +audible +·+█.*stopped at.*\n +agentd +█+ +ended at .* by silence( \(\w+\))?, \+\d+ ms`,
		testbed.Agentd(t, "replay", file, "--audio", wav).Stdout)
	assert.Contains(t, testbed.Agentd(t, "replay", file, "--audio", file).Stderr, "WAV")
}

func TestARecordingThatLostLinesSaysSoAndFails(t *testing.T) {
	for _, lines := range []int{4000, 30_000} {
		d := testbed.StartDaemon(t, "")
		file := filepath.Join(d.Dir, "turn.jsonl")
		record, stderr := d.Command("record", file), new(testbed.Output)
		record.Stderr = stderr
		require.NoError(t, record.Start())
		testbed.Until(t, func() bool { info, err := os.Stat(file); return err == nil && info.Size() > 0 }, func() string { return "for the recording to begin" })
		require.NoError(t, record.Process.Signal(syscall.SIGSTOP))
		d.Send(strings.Repeat(toggleLines, lines/2))
		require.NoError(t, errors.Join(record.Process.Signal(syscall.SIGINT), record.Process.Signal(syscall.SIGCONT)))
		err := record.Wait()

		replay, lost := testbed.Agentd(t, "replay", "--json", file), int(d.Status().Socket.Dropped)
		assert.InDelta(t, lines-lost, strings.Count(replay.Stdout, "\n"), float64(min(lost, 1)), "what waited at Ctrl-C is saved")
		if lines == 4000 {
			require.NoError(t, err, stderr.String())
			assert.Zero(t, replay.Exit+lost)
			continue
		}
		require.Error(t, err)
		assert.Equal(t, 1, replay.Exit)
		for _, said := range []string{stderr.String(), replay.Stderr} {
			assert.Contains(t, said, fmt.Sprintf("lost %d line(s)", lost))
		}
	}
}
