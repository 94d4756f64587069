package rtm

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"agentd/protocol"
	"agentd/state"
)

// wordTimes gives the times of an assistant transcript's words, and none of their text.
func wordTimes(event protocol.Object, turn *int64, final bool) []state.Input {
	in := state.Input{Kind: state.WordTimes, On: final, Words: readWords(event.Value("words"))}
	if len(in.Words) == 0 && !final {
		return nil
	}
	if turn != nil {
		in.Sound = strconv.FormatInt(*turn, 10)
	}
	return []state.Input{in}
}

// readWords passes over what it cannot use, since the rest of the transcript does not depend on it.
// Like Agora's own toolkits, it takes no notice of stable, and does not require duration_ms.
func readWords(list gjson.Result) []state.Word {
	if !list.IsArray() {
		return nil
	}
	var words []state.Word
	list.ForEach(func(_, item gjson.Result) bool {
		start, lengthMS := item.Get("start_ms"), max(0, item.Get("duration_ms").Num)
		word, ok := protocol.NewWord(start.Num, lengthMS)
		if ok && start.Type == gjson.Number && (lengthMS > 0 || !isSeparator(item.Get("word").Str)) {
			words = append(words, word)
		}
		return true
	})
	return protocol.OrderWords(words)
}

// isSeparator reports whether the text is only spaces and punctuation, which some voices list as words of no length.
func isSeparator(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsPunct(r) })
}
