package protocol

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"agentd/state"
)

const (
	// MaxWordTimes is the most words in one input. A source may repeat all of a reply's words in each message,
	// so this also keeps a recording's size in proportion to the reply's length.
	MaxWordTimes = 64
	// maxWordMS admits Unix time as the words' clock, and leaves room in a Duration to add two times.
	maxWordMS = 1 << 42
)

// NewWord makes a word of its start and length in milliseconds. It is not ok if either is negative or out of range.
func NewWord(startMS, lengthMS float64) (word state.Word, ok bool) {
	if startMS < 0 || lengthMS < 0 || startMS+lengthMS > maxWordMS {
		return state.Word{}, false
	}
	start := time.Duration(startMS) * time.Millisecond
	return state.Word{Start: start, End: start + time.Duration(lengthMS)*time.Millisecond}, true
}

// OrderWords sorts words by their start, and keeps the longest of those that start together.
// Past MaxWordTimes it joins the earliest into one, which keeps the first start and invents no pause.
func OrderWords(words []state.Word) []state.Word {
	slices.SortFunc(words, func(a, b state.Word) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	words = slices.CompactFunc(words, func(a, b state.Word) bool { return a.Start == b.Start })
	for len(words) > MaxWordTimes {
		words[1] = state.Word{Start: words[0].Start, End: max(words[0].End, words[1].End)}
		words = words[1:]
	}
	return slices.Clone(words) // The copy lets a long list be freed.
}

// decodeWords reads the times of a speech.words line.
func decodeWords(payload Object) []state.Word {
	const key = "words_ms"
	var words []state.Word
	origin, list := float64(payload.Int("origin_ms")), payload.Value(key)
	if !payload.checked(key, list, list.IsArray(), "a list").IsArray() {
		return nil
	}
	// Items would refuse a long reply's list, which is shortened here instead.
	for _, item := range split(list.Raw) {
		startMS, lengthMS, ok := numberPair(item)
		if !ok {
			payload.Fail(key+"[]", "want two numbers, a start and a length")
			return nil
		}
		word, ok := NewWord(origin+startMS, lengthMS)
		if !ok {
			payload.Fail(key+"[]", "a time is negative or too large")
			return nil
		}
		words = append(words, word)
	}
	return OrderWords(words)
}

func numberPair(list gjson.Result) (first, second float64, ok bool) {
	if !list.IsArray() {
		return 0, 0, false
	}
	count := 0
	for _, item := range split(list.Raw) {
		if count++; count > 2 || item.Type != gjson.Number {
			return 0, 0, false
		}
		first, second = second, item.Num
	}
	return first, second, count == 2
}

// encodeWords counts from the first word, since a start in Unix time takes 13 digits.
func encodeWords(words []state.Word) (originMS int64, pairs [][2]int64) {
	for _, word := range words {
		originMS = words[0].Start.Milliseconds()
		pairs = append(pairs, [2]int64{word.Start.Milliseconds() - originMS, (word.End - word.Start).Milliseconds()})
	}
	return originMS, pairs
}
