package alibaba

import (
	"cmp"
	"slices"

	"agentd/protocol"
	"agentd/state"
)

const (
	messageInit         = 1
	messageTransferring = 2
	messageInterrupted  = 4
	messageFailed       = 6
)

var messageStates = enum{
	{messageInit, []string{"Init"}},
	{messageTransferring, []string{"Transfering", "Transferring"}}, //nolint:misspell // the SDK's own spelling
	{3, []string{"Printing"}},
	{messageInterrupted, []string{"Interrupted"}},
	{5, []string{"Finished"}},
	{messageFailed, []string{"Failed"}},
}

type messagePayload struct {
	RequestID  string `json:"requestId,omitempty"`
	DialogueID string `json:"dialogueId,omitempty"`
	SenderID   string `json:"senderId,omitempty"`
	State      int    `json:"messageState"`
	IsEnd      bool   `json:"isEnd"`
	Text       string `json:"text,omitempty"`
}

// chatMessage decodes an ARTCAIChatMessage. The response and play states rule the flags, so it only gives events.
func (d *Decoder) chatMessage(line protocol.Object) protocol.Message {
	fields := line.Object("payload")
	dialogueKey, stateKey := "dialogueId", "messageState"
	if fields.Has("msgState") { // the web SDK renames these when it serialises a message
		dialogueKey, stateKey = "id", "msgState"
	}
	event := readEvent(line, messageType, messagePayload{
		RequestID:  fields.ID("requestId"),
		DialogueID: fields.ID(dialogueKey),
		SenderID:   fields.ID("senderId"),
		State:      messageStates.read(fields, stateKey),
		IsEnd:      fields.Bool("isEnd"),
		Text:       fields.Words("text", d.Transcripts),
	})
	if line.Err() != nil {
		return protocol.Message{}
	}

	turn := cmp.Or(event.Payload.RequestID, event.Payload.DialogueID)
	switch how := event.Payload.State; {
	case how == messageInit || how == messageTransferring:
		d.announced.forget(turn) // it is being sent again, and may fail again
	case how == messageInterrupted && d.announced.add(ending{turn, how}):
		return event.message(state.Input{Kind: state.Interrupt, ID: event.ID})
	case how == messageFailed && d.announced.add(ending{turn, how}):
		return event.message(event.failure("message_failed", "the message failed"))
	}
	return event.message()
}

// ending is a turn that was interrupted or that failed.
type ending struct {
	turn  string
	state int
}

// announced remembers the latest endings, since the SDK reports a message again each time that any part of it changes.
type announced struct {
	endings [16]ending
	next    int
}

// add reports whether the ending is new.
func (a *announced) add(e ending) bool {
	if slices.Contains(a.endings[:], e) {
		return false
	}
	a.endings[a.next] = e
	a.next = (a.next + 1) % len(a.endings)
	return true
}

func (a *announced) forget(turn string) {
	for i := range a.endings {
		if a.endings[i].turn == turn {
			a.endings[i] = ending{}
		}
	}
}
