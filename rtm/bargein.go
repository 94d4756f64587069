package rtm

import (
	"time"

	"agentd/state"
)

const (
	// sameTurnWindow is how far apart two reports of one numbered turn may be. Numbers start again with each agent.
	sameTurnWindow = 10 * time.Second
	// unnumberedWindow is the same for reports that name no turn.
	unnumberedWindow = 2 * time.Second
)

// bargeIns remembers the last few barge-ins, since Agora reports each twice and in either order:
// as message.interrupt, and as a transcript whose turn_status is 2.
type bargeIns struct {
	recent [4]bargeIn
	next   int
}

type bargeIn struct {
	at                  time.Duration
	turn                *int64
	messageID           string
	message, transcript bool // which reports have come
}

func (b *bargeIn) matches(now time.Duration, turn *int64) bool {
	if turn != nil && b.turn != nil {
		return *turn == *b.turn && now-b.at <= sameTurnWindow
	}
	return (b.message || b.transcript) && now-b.at <= unnumberedWindow
}

func (b *bargeIns) fromMessage(now time.Duration, report objectHeader) []state.Input {
	for i := range b.recent {
		seen := &b.recent[i]
		repeat := seen.transcript && report.ID != "" && report.ID == seen.messageID
		if repeat || !seen.message && seen.matches(now, report.Turn) {
			seen.message, seen.messageID = true, report.ID
			return nil
		}
	}
	return b.add(bargeIn{at: now, turn: report.Turn, messageID: report.ID, message: true}, report)
}

func (b *bargeIns) fromTranscript(now time.Duration, report objectHeader) []state.Input {
	for i := range b.recent {
		if seen := &b.recent[i]; seen.matches(now, report.Turn) {
			seen.transcript = true
			if seen.turn == nil {
				seen.turn = report.Turn
			}
			return nil
		}
	}
	return b.add(bargeIn{at: now, turn: report.Turn, transcript: true}, report)
}

func (b *bargeIns) add(entry bargeIn, report objectHeader) []state.Input {
	b.recent[b.next] = entry
	b.next = (b.next + 1) % len(b.recent)
	return []state.Input{{Kind: state.Interrupt, ID: report.ID, Stamp: report.Sent}}
}
