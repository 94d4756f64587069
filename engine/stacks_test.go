package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/engine/recording"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// stackCase is a conversation. Its steps are "MILLISECOND WORD ARGUMENTS…", with commas between them.
type stackCase struct {
	name, steps string
	// want has each change of state, and each barge-in, error and change of the open microphone, with its millisecond.
	want string
	// voice, if set, is when the speaker sounds, in pairs of milliseconds. The case is then run with a monitor too.
	voice []int
}

// vocabulary has the event of each word, with %s for its arguments.
type vocabulary map[string]string

// appLines are agentd's own lines, which any app may send among its stack's.
var appLines = vocabulary{
	"own":   `{"event_type":"link.connected","payload":{"value":true}}`,
	"end":   `{"event_type":"conversation.ended"}`,
	"stop":  `{"event_type":"agent.interrupted"}`,
	"press": `{"event_type":"state.listening","payload":{"value":true}}`,
}

func stackLine(stack, event string) string {
	return fmt.Sprintf(`{"event_type":%q,"payload":%s}`, stack, event)
}

func (v vocabulary) line(t *testing.T, stack string, words []string) string {
	if line, ok := appLines[words[0]]; ok {
		return line
	}
	event := v[words[0]]
	require.NotEmpty(t, event, words[0])
	for _, argument := range words[1:] {
		event = strings.Replace(event, "%s", argument, 1)
	}
	return stackLine(stack, event)
}

// change is one entry of a timeline.
type change struct {
	ms   int
	what string
}

// stackRun is an engine in virtual time.
type stackRun struct {
	*engine.Engine
	t        *testing.T
	voice    []int
	nowMS    int
	shown    state.State
	changes  []change
	ends     []state.Event
	recorded [][]byte
	// published has all that leaves the engine, other than the recording.
	published []string
	// lines has what play has sent. Rewritten, if set, has what it sends in place of a line, where "" is nothing.
	lines     []string
	rewritten map[string]string
}

func newStackRun(t *testing.T, voice []int, transcripts bool) *stackRun {
	settings := engine.Settings{Monitor: playback.None, MaxTail: time.Minute, Transcripts: transcripts}
	if voice != nil {
		settings.Monitor = playback.Tap
	}
	r := &stackRun{Engine: engine.New(settings), t: t, voice: voice, shown: state.Idle}
	if voice != nil {
		r.observe(playback.Observation{Sign: playback.Ready})
		r.observe(playback.Observation{Sign: playback.Opened, Age: playback.UnknownAge})
	}
	return r
}

func (r *stackRun) observe(o playback.Observation) {
	o.Monitor = playback.Tap
	require.NoError(r.t, r.handle(engine.Origin{}, engine.Message{Observation: &o}))
}

// level is that of a voice with five syllables a second, which fades at each end.
func (r *stackRun) level() float32 {
	for i := 0; i < len(r.voice); i += 2 {
		if since, left := r.nowMS-r.voice[i], r.voice[i+1]-r.nowMS; since > 0 && left >= 80 {
			return float32(0.02 + 0.3*math.Abs(math.Sin(float64(since)*math.Pi/200)))
		} else if since > 0 && left >= 0 {
			return float32(0.0035 * math.Pow(10, float64(left)/50))
		}
	}
	return 0
}

func (r *stackRun) passTime(untilMS int) {
	for r.nowMS < untilMS {
		if r.nowMS += 10; r.voice != nil {
			r.observe(playback.Observation{Sign: playback.Levels, Peaks: []float32{r.level()}})
		} else if r.Snapshot().Deadline <= time.Duration(r.nowMS)*time.Millisecond {
			require.NoError(r.t, r.handle(engine.Origin{}, engine.Message{}))
		}
	}
}

func (r *stackRun) send(text string) error {
	line, err := protocol.Parse(text)
	require.NoError(r.t, err, text)
	if err = r.handle(engine.Origin{Client: 1}, engine.Message{Line: &line}); errors.Is(err, protocol.ErrUnknown) {
		return nil
	}
	return err
}

func (r *stackRun) handle(from engine.Origin, message engine.Message) error {
	now := time.Duration(r.nowMS) * time.Millisecond
	result, err := r.Handle(now, from, message)
	for _, event := range result.Events {
		event.Fault = protocol.PlainFault(event.Fault) // The rest is only for the local socket.
		r.published = append(r.published, fmt.Sprintf("%+v", event))
		switch event.Type {
		case state.Interrupted:
			r.changes = append(r.changes, change{r.nowMS, "barge-in"})
		case state.Failed:
			r.changes = append(r.changes, change{r.nowMS, event.Fault.Module + ":" + event.Fault.Code})
		case state.Muted:
			r.changes = append(r.changes, change{r.nowMS, "muted"})
		case state.SpeakingEnded:
			r.ends = append(r.ends, event)
		}
		if event.State != r.shown {
			r.shown, r.changes = event.State, append(r.changes, change{r.nowMS, string(event.State)})
		}
	}
	if message.Line != nil {
		r.recorded = append(r.recorded, recording.Entries(now, result)...)
	}
	if echo := result.Republish.Echo; echo != nil {
		r.published = append(r.published, result.Republish.Type+" "+string(echo()))
	}
	return err
}

func (r *stackRun) play(stack string, words vocabulary, steps string) *stackRun {
	for step := range strings.SplitSeq(steps, ",") {
		fields := strings.Fields(step)
		ms, err := strconv.Atoi(fields[0])
		require.NoError(r.t, err, step)
		r.passTime(ms)
		line := words.line(r.t, stack, fields[1:])
		r.lines = append(r.lines, line)
		if other, ok := r.rewritten[line]; ok {
			line = other
		}
		if line != "" {
			require.NoError(r.t, r.send(line), step)
		}
	}
	return r
}

// finish lets every deadline pass, and gives the timeline.
func (r *stackRun) finish() string {
	r.passTime(r.nowMS + 200_000)
	var parts []string
	for _, c := range r.changes {
		parts = append(parts, fmt.Sprint(c.ms, " ", c.what))
	}
	return strings.Join(parts, ", ")
}

// replayed gives a new engine the lines that were recorded.
func (r *stackRun) replayed() *stackRun {
	again := newStackRun(r.t, nil, false)
	for _, text := range r.recorded {
		entry, err := protocol.Parse(string(text))
		require.NoError(r.t, err)
		line := entry.Object("line")
		again.passTime(int(entry.Int("at_ms")))
		require.NoError(r.t, again.handle(engine.Origin{Name: state.Source(entry.String("source"))}, engine.Message{Line: &line}))
	}
	return again
}

func (r *stackRun) output() string {
	return strings.Join(r.published, "\n") + string(bytes.Join(r.recorded, nil))
}

func checkStack(t *testing.T, stack string, words vocabulary, cases []stackCase) {
	t.Run("through the Python client", func(t *testing.T) { checkPythonFilter(t, stack, words, cases) })
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			deaf := newStackRun(t, nil, false).play(stack, words, c.steps)
			require.Equal(t, c.want, deaf.finish())
			assert.Equal(t, c.want, deaf.replayed().finish(), "the recording replays the same")
			if c.voice == nil {
				return
			}
			heard := newStackRun(t, c.voice, false).play(stack, words, c.steps)
			timeline := heard.finish()
			require.Len(t, heard.changes, len(deaf.changes), timeline)
			for i, got := range heard.changes {
				assert.Equal(t, deaf.changes[i].what, got.what, timeline)
			}
			late := heard.ends[len(heard.ends)-1].At - time.Duration(c.voice[len(c.voice)-1])*time.Millisecond
			assert.True(t, late >= 0 && late <= 400*time.Millisecond, "speaking ends %v after the voice: %s", late, timeline)
		})
	}
}
