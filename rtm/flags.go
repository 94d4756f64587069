package rtm

import (
	"slices"
	"time"

	"agentd/state"
)

// maxLag is how far one of Agora's ways of reporting may lag behind another.
const maxLag = 5 * time.Second

type flagName int

const (
	listening flagName = iota
	thinking
	speaking
	flagCount
)

var (
	flagKeys  = [flagCount]string{"listening", "thinking", "speaking"}
	flagKinds = [flagCount]state.Kind{state.SetListening, state.SetThinking, state.SetSpeaking}
)

// reporter is one of the ways in which Agora reports the flags. An agent may use all at once. Later ones in this list outrank earlier ones.
type reporter uint8

const (
	byAggregatePresence reporter = iota
	byFlagPresence
	byLegacyMessage
	byStateEvent
)

// level is a flag's value in a report that may leave it out.
type level uint8

const (
	unsaid level = iota
	low
	high
)

func (l level) echo() *bool {
	if l == unsaid {
		return nil
	}
	return new(l == high)
}

type levels [flagCount]level

// aggregate turns a state's name into flags.
func aggregate(name string) (l levels, known bool) {
	l = levels{low, low, low}
	if i := slices.Index(flagKeys[:], name); i >= 0 {
		l[i] = high
	} else if name != "idle" && name != "silent" {
		return levels{}, false
	}
	return l, true
}

// flags decides which reporter is believed. Only the best one heard so far may raise a flag.
// A lesser one may still lower what it raised, since the best may never mention that flag.
type flags struct {
	best   reporter
	owners [flagCount]reporter
	levels levels
	turn   turnOrder
	// freshUntil is the time until which a snapshot may be older than the last message.
	freshUntil time.Duration
}

func (f *flags) busy() bool { return slices.Contains(f.levels[:], high) }

// report records one flag, and says whether the state machine should hear of it.
func (f *flags) report(now time.Duration, by reporter, flag flagName, on bool) bool {
	f.best = max(f.best, by)
	was := f.levels[flag]
	if by < f.owners[flag] || by < f.best && (on || was != high && f.best >= byLegacyMessage) {
		return false
	}
	f.owners[flag], f.levels[flag] = by, low
	if on {
		f.levels[flag] = high
	}
	if by >= byLegacyMessage {
		f.freshUntil = now + maxLag
		return true // messages have ids and times, so the machine judges them
	}
	return f.levels[flag] != was
}

// reportAll records several flags, and returns their inputs with the rising ones first.
func (f *flags) reportAll(now time.Duration, by reporter, l levels) []state.Input {
	var inputs []state.Input
	for _, want := range []level{high, low} {
		for flag := speaking; flag >= listening; flag-- {
			if l[flag] == want && f.report(now, by, flag, want == high) {
				inputs = append(inputs, state.Input{Kind: flagKinds[flag], On: want == high})
			}
		}
	}
	return inputs
}

// resubscribed lets presence fill in again. A snapshot follows a connect, before which messages may have been missed.
func (f *flags) resubscribed(now time.Duration) {
	if now >= f.freshUntil {
		*f = flags{}
	}
}

// turnOrder orders aggregate presence, which has no time but its turn.
// It only holds briefly, since a new agent counts from zero again.
type turnOrder struct {
	newest int64
	until  time.Duration
}

func (t *turnOrder) overtaken(now time.Duration, turn *int64) bool {
	if turn == nil {
		return false
	}
	if *turn < t.newest && now < t.until {
		return true
	}
	t.newest, t.until = *turn, now+maxLag
	return false
}
