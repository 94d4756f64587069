package rtm

import (
	"cmp"
	"slices"
	"time"

	"agentd/source"
	"agentd/state"
)

const (
	// sameTurnWindow is how far apart two reports of one numbered turn may be. Numbers start again with each agent.
	sameTurnWindow = 10 * time.Second
	// unnumberedWindow is the same for reports that name no turn.
	unnumberedWindow = 2 * time.Second
	maxBargeIns      = 4
)

// bargeIns remembers the last few barge-ins, since Agora reports each twice and in either order:
// as message.interrupt, and as a transcript whose turn_status is 2.
type bargeIns []*bargeIn

type bargeIn struct {
	at                  time.Duration
	turn                *int64
	messageID           source.Digest
	message, transcript bool // which reports have come
}

func (b *bargeIn) matches(now time.Duration, turn *int64) bool {
	if turn != nil && b.turn != nil {
		return *turn == *b.turn && now-b.at <= sameTurnWindow
	}
	return now-b.at <= unnumberedWindow
}

// cutShort reports whether a barge-in has named this turn, whose last words will then not be played.
func (b *bargeIns) cutShort(now time.Duration, turn *int64) bool {
	return turn != nil && slices.ContainsFunc(*b, func(seen *bargeIn) bool { return seen.turn != nil && seen.matches(now, turn) })
}

func (b *bargeIns) fromMessage(now time.Duration, report objectHeader) []state.Input {
	id := source.DigestOf(string(report.ID))
	for _, seen := range *b {
		repeat := seen.transcript && id != 0 && id == seen.messageID
		if repeat || !seen.message && seen.matches(now, report.Turn) {
			seen.message, seen.messageID = true, id
			return nil
		}
	}
	return b.add(bargeIn{at: now, turn: report.Turn, messageID: id, message: true}, report)
}

func (b *bargeIns) fromTranscript(now time.Duration, report objectHeader) []state.Input {
	for _, seen := range *b {
		if seen.matches(now, report.Turn) {
			seen.transcript = true
			seen.turn = cmp.Or(seen.turn, report.Turn)
			return nil
		}
	}
	return b.add(bargeIn{at: now, turn: report.Turn, transcript: true}, report)
}

func (b *bargeIns) add(entry bargeIn, report objectHeader) []state.Input {
	if len(*b) == maxBargeIns {
		*b = slices.Delete(*b, 0, 1)
	}
	*b = append(*b, &entry)
	return []state.Input{{Kind: state.Interrupt, ID: string(report.ID), Stamp: report.Sent}}
}
