package engine_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// fuzzArguments fill in a vocabulary's words.
var fuzzArguments = strings.Fields(`a b 48000 480000 true false started stopped cleared in-progress start stop sentence_start
	auto manual realtime listening thinking speaking idle error session_expired SOS EOS IN_PROGRESS`)

// fuzzStack plays a conversation that script picks from the stack's words, with the fuzzer's own event among them.
func fuzzStack(f *testing.F, stack string, words vocabulary, lastWords string) {
	names := slices.Concat(slices.Sorted(maps.Keys(words)), slices.Sorted(maps.Keys(appLines)))
	for i, event := range slices.Concat(privateEvents[stack], slices.Sorted(maps.Values(words))) {
		f.Add(strings.ReplaceAll(event, "%s", "1"), []byte{0, 0, 0, 1, byte(i), 0, 2, 9, byte(3 * i), 1, 3, 30, 0, 0, 0, 0, byte(7 * i), 0, 0, 200})
	}
	f.Fuzz(func(t *testing.T, event string, script []byte) {
		// The second engine is never given a line that the first did not take.
		all, taken := newFuzzRun(t), newFuzzRun(t)
		for step := range slices.Chunk(script[:min(len(script)&^3, 256)], 4) {
			text := stackLine(stack, event)
			if pick := int(step[0]) % (len(names) + 1); pick > 0 {
				text = words.line(t, stack, []string{names[pick-1], fuzzArguments[int(step[1])%len(fuzzArguments)], fuzzArguments[int(step[2])%len(fuzzArguments)]})
			}
			wait := time.Duration(step[3]) * time.Duration(step[3]) * time.Millisecond
			all.wait(wait)
			taken.wait(wait)
			if inputs, ok := all.send(text); ok {
				same, _ := taken.send(text)
				require.Equal(t, same, inputs, "a line that is not taken changes nothing: %s", text)
			}
		}
		for word := range strings.SplitSeq(lastWords, ",") {
			all.send(words.line(t, stack, strings.Fields(word)))
		}
		all.wait(2 * state.AudibleLimit)
		require.False(t, all.Snapshot().State.Busy(), "nothing sticks once the user has stopped")
	})
}

type fuzzRun struct {
	*engine.Engine
	t   *testing.T
	now time.Duration
}

func newFuzzRun(t *testing.T) *fuzzRun {
	return &fuzzRun{Engine: engine.New(engine.Settings{Monitor: playback.None, MaxTail: time.Minute}), t: t}
}

func (r *fuzzRun) wait(d time.Duration) {
	r.now += d
	for turns := 0; r.Snapshot().Deadline <= r.now; turns++ {
		require.Less(r.t, turns, 100, "a deadline never passes")
		_, _ = r.Handle(r.Snapshot().Deadline, engine.Origin{}, engine.Message{}) // Only a line can be refused.
	}
}

func (r *fuzzRun) send(text string) (inputs []state.Input, taken bool) {
	line, err := protocol.Parse(text)
	if err != nil {
		return nil, false
	}
	result, err := r.Handle(r.now, engine.Origin{Client: 1}, engine.Message{Line: &line})
	if err != nil {
		require.Empty(r.t, result.Inputs)
		return nil, false
	}
	if _, ofStack := privateEvents[line.String("event_type")]; ofStack {
		checkInputs(r.t, result.Inputs)
		checkEcho(r.t, result.Republish)
	}
	return slices.Clone(result.Inputs), true
}

var (
	plainType = regexp.MustCompile(`^[\w.-]+$`)
	plainEcho = regexp.MustCompile(`^\{"type":"[\w.-]+"(,"state":"\w+")?(,"code":"[\w-]+")?\}$`)
)

func checkInputs(t *testing.T, inputs []state.Input) {
	fell := false
	for _, in := range inputs {
		require.NotEqual(t, state.SetMuted, in.Kind, "no stack knows of the microphone's mute")
		require.False(t, in.Kind.SetsFlag() && in.On && fell, "rising flags come first: %v", inputs)
		fell = fell || in.Kind.SetsFlag() && !in.On
		require.True(t, in.Audio >= 0 && in.Audio <= state.AudibleLimit && in.Remaining >= 0 && in.Remaining <= state.AudibleLimit+state.PauseLimit, in)
		require.Empty(t, in.ID+in.Sound)
	}
}

func checkEcho(t *testing.T, message protocol.Message) {
	require.Regexp(t, plainType, message.Type, "it becomes part of a topic")
	if message.Echo != nil {
		require.Regexp(t, plainEcho, string(message.Echo()))
	}
}

func FuzzOpenAI(f *testing.F)  { fuzzStack(f, "openai", openaiWords, "stops") }
func FuzzGemini(f *testing.F)  { fuzzStack(f, "gemini", geminiWords, "stops") }
func FuzzPipecat(f *testing.F) { fuzzStack(f, "pipecat", pipecatWords, "user stopped") }
func FuzzLiveKit(f *testing.F) { fuzzStack(f, "livekit", livekitWords, "agent idle") }
func FuzzXiaoZhi(f *testing.F) { fuzzStack(f, "xiaozhi", xiaozhiWords, "release") }
