package bench

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// meaning is what the server's false means.
type meaning string

const (
	estimate      meaning = "estimate"
	includesWait  meaning = "estimate with the wait"
	omitsGaps     meaning = "estimate without the gaps"
	generationEnd meaning = "end of generation"
	playbackEnd   meaning = "end of playback"
)

// server decides when the false comes, and what else is told.
type server struct {
	False meaning
	// An estimate is the length times Ratio, plus Offset. Spread is its relative deviation, and Error its absolute one.
	// Offset and Error also apply to the end of playback.
	Ratio, Spread float64
	Offset, Error time.Duration
	// Generation runs at Speed times real time, and starts after WaitShare of the wait for the first sound.
	Speed, WaitShare float64
	// Jitter is the most that a line is delayed.
	Jitter                  time.Duration
	Timestamps, ExactLength bool
	// Word times are sent WordLead before their sentence plays, if that is not zero.
	WordLead, WordBias, WordError time.Duration
}

// falseAfter is how long after its true the server sends its false. The audio starts after wait, and plays for played.
func (s server) falseAfter(r random, rep reply, wait, played time.Duration) time.Duration {
	start, whole, gaps := rep.lastPart()
	miss := s.Offset + r.normal(s.Error)
	switch s.False {
	case playbackEnd:
		return max(0, wait+played+miss)
	case generationEnd:
		return start + scale(wait, s.WaitShare) + scale(whole, r.between(1, 1.4)/s.Speed)
	case includesWait:
		whole += wait
	case omitsGaps:
		whole -= gaps
	}
	return start + max(0, scale(whole, s.Ratio*math.Exp(s.Spread*r.NormFloat64()))+miss)
}

// flag is a state line that is sent at the given time. Its payload ends with extra.
func (s server) flag(name string, on bool, at time.Duration, extra string) string {
	if s.Timestamps {
		extra += fmt.Sprintf(`,"timestamp":%d`, 1_800_000_000_000+at.Milliseconds())
	}
	return fmt.Sprintf(`{"event_type":"state.%s","payload":{"value":%t%s}}`, name, on, extra)
}

// wordTimes gives each sentence's words as JSON, on a clock that runs with the audio from an arbitrary origin.
func (s server) wordTimes(r random, rep reply) [][]string {
	origin := r.ms(1000, 10_000_000)
	sentences := make([][]string, len(rep.sentences))
	var end time.Duration
	for i, sentence := range rep.sentences {
		at := func(frame int) time.Duration { return origin + length(sentence.start+frame) + r.normal(s.WordError) }
		for _, word := range rep.audio[sentence.start:sentence.end].words() {
			start := max(end, at(word.start))
			end = max(start+frame, at(word.end)+s.WordBias)
			sentences[i] = append(sentences[i], fmt.Sprintf(`{"word":"word","start_ms":%d,"duration_ms":%d,"stable":true}`,
				start.Milliseconds(), end.Milliseconds()-start.Milliseconds()))
		}
	}
	return sentences
}

// transcription is Agora's line with all the words so far. Its status is 0 while more may follow, and then 1.
func transcription(turn, status int, words []string) string {
	return fmt.Sprintf(`{"object":"assistant.transcription","turn_id":%d,"turn_status":%d,"text":"words","words":[%s]}`,
		turn, status, strings.Join(words, ","))
}
