package bench

import (
	"slices"
	"time"
)

// reply is the audio as the server made it: clips, with silence between them.
type reply struct {
	audio     clip
	sentences []interval
	// resumes is the sentence that follows the tool call, or zero if there is none.
	resumes int
}

func drawReply(r random, d device) (rep reply) {
	sentence := func() clip { return pick(r, d.Voice.clips...) }
	add := func(gap span, c clip) {
		if len(rep.audio) > 0 {
			rep.audio = append(rep.audio, silence(r.within(gap))...)
		}
		if d.RoomToneDB != 0 {
			c = withRoomTone(r, c, d.RoomToneDB)
		}
		rep.sentences = append(rep.sentences, interval{len(rep.audio), len(rep.audio) + len(c)})
		rep.audio = append(rep.audio, c...)
	}
	gap := d.Gap
	if d.ToolCall.high > 0 {
		add(gap, sentence())
		gap, rep.resumes = d.ToolCall, 1
	}
	if r.chance(d.OneWord) {
		add(gap, sentence().lastWords(ms(200, 500)))
		return rep
	}
	for left, least := 1+r.IntN(d.Sentences), r.within(d.MinLength); left > 0 || length(len(rep.audio)) < least; left-- {
		add(gap, sentence())
		gap = d.Gap
	}
	if r.chance(d.Closers) {
		add(gap, sentence().lastWords(ms(300, 1000)))
	}
	return rep
}

// lastPart is the audio that the server's false is about: all of it, or what follows the tool call.
func (rep reply) lastPart() (start, whole, gaps time.Duration) {
	start = length(rep.sentences[rep.resumes].start)
	whole = length(len(rep.audio)) - start
	gaps = whole
	for _, sentence := range rep.sentences[rep.resumes:] {
		gaps -= length(sentence.end - sentence.start)
	}
	return start, whole, gaps
}

// played is the reply as it comes out of the speaker, which may stall at any point.
func (rep reply) played(r random, d device) reply {
	if !r.chance(d.Stalls) {
		return rep
	}
	at, stall := r.IntN(len(rep.audio)), silence(r.within(d.Stall))
	rep.audio, rep.sentences = slices.Concat(rep.audio[:at], stall, rep.audio[at:]), slices.Clone(rep.sentences)
	for i, sentence := range rep.sentences {
		if sentence.start > at {
			rep.sentences[i].start += len(stall)
		}
		if sentence.end > at {
			rep.sentences[i].end += len(stall)
		}
	}
	return rep
}
