package alibaba

import (
	"cmp"
	"slices"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// maxEndings is how many endings are remembered.
const maxEndings = 16

// Decoder turns socket lines into messages. It does no I/O, and its zero value is ready for use.
type Decoder struct {
	// Transcripts lets what people say into the echo.
	Transcripts bool

	// endings are the latest that were announced. The SDK reports a message again each time that any part of it changes.
	endings []ending
	// playing names the message whose play state was last Playing.
	playing source.Digest
}

// ending is a turn that was interrupted or that failed.
type ending struct {
	turn  source.Digest
	state int
}

// Decode returns protocol.ErrUnknown for a line that is not Alibaba's, or is of a type that means nothing here.
// Each echo is itself a line that decodes to the same inputs, less any id that is not plain.
func (d *Decoder) Decode(_ time.Duration, line protocol.Object) (protocol.Message, error) {
	var message protocol.Message
	switch line.Value("event_type").Str {
	case engineType:
		message = d.engineState(line)
	case responseType:
		message = d.responseState(line)
	case playType:
		message = d.playState(line)
	case messageType:
		message = d.chatMessage(line)
	case "":
		message = callMessage(line, d.Transcripts)
	}
	if err := line.Err(); err != nil {
		return protocol.Message{}, err
	}
	if message.Type == "" {
		return message, protocol.ErrUnknown
	}
	return message, nil
}

// Reset forgets the conversation, since the next one may use the same request ids.
func (d *Decoder) Reset() { d.endings, d.playing = nil, 0 }

func (d *Decoder) engineState(line protocol.Object) protocol.Message {
	event := readState(line, engineType, engineStates)
	link := state.Input{Kind: state.SetLink, On: event.Payload.Value == engineConnected, ID: string(event.ID)}
	if !link.On && line.Err() == nil {
		d.Reset()
	}
	if event.Payload.Value == engineConnectFailed {
		return event.message(link, event.failure("connect_failed", "the chat engine could not connect"))
	}
	return event.message(link)
}

// responseState is about text alone: Replying makes no sound, and Listening opens no microphone.
func (d *Decoder) responseState(line protocol.Object) protocol.Message {
	event := readState(line, responseType, responseStates)
	if event.Payload.Value == responseThinking && line.Err() == nil {
		d.forget(0) // a new turn, for apps that name none
	}
	busy := event.Payload.Value != responseListening
	return event.message(state.Input{Kind: state.SetThinking, On: busy, ID: string(event.ID), Stamp: event.Payload.Stamp})
}

// playState comes from the SDK's own player, so it is both the server's word and the exact report.
func (d *Decoder) playState(line protocol.Object) protocol.Message {
	event := readState(line, playType, playStates)
	speaking := state.Input{Kind: state.SetSpeaking, ID: string(event.ID), Stamp: event.Payload.Stamp}
	player := state.Input{Kind: state.PlayerFinished, ID: event.idFor("player"), Sound: string(event.Payload.Sound)}
	switch value := event.Payload.Value; {
	case value == playInit, line.Err() != nil:
		return event.message()
	case value == playPlaying:
		d.playing = source.DigestOf(player.Sound)
		speaking.On, player.Kind = true, state.PlayerStarted
		return event.message(speaking, player)
	case player.Sound != "" && d.playing != 0 && source.DigestOf(player.Sound) != d.playing:
		return event.message() // the end of a message that another has replaced
	case value == playFailed:
		return event.message(player, speaking, event.failure("play_failed", "the reply could not be played"))
	default:
		return event.message(player, speaking)
	}
}

// chatMessage decodes an ARTCAIChatMessage. The response and play states rule the flags, so it only gives events.
func (d *Decoder) chatMessage(line protocol.Object) protocol.Message {
	fields := line.Object("payload")
	dialogueKey, stateKey := "dialogueId", "messageState"
	if fields.Has("msgState") { // the web SDK renames these when it serialises a message
		dialogueKey, stateKey = "id", "msgState"
	}
	event := readEvent(line, messageType, messagePayload{
		RequestID:  protocol.EchoID(fields.ID("requestId")),
		DialogueID: protocol.EchoID(fields.ID(dialogueKey)),
		State:      messageStates.read(fields, stateKey),
		IsEnd:      fields.Bool("isEnd"),
		Text:       fields.Words("text", d.Transcripts),
	})
	if line.Err() != nil {
		return protocol.Message{}
	}

	turn := source.DigestOf(string(cmp.Or(event.Payload.RequestID, event.Payload.DialogueID)))
	switch how := event.Payload.State; {
	case how == messageInit || how == messageTransferring:
		d.forget(turn) // it is being sent again, and may fail again
	case how == messageInterrupted && d.isNew(ending{turn, how}):
		return event.message(state.Input{Kind: state.Interrupt, ID: string(event.ID)})
	case how == messageFailed && d.isNew(ending{turn, how}):
		return event.message(event.failure("message_failed", "the message failed"))
	}
	return event.message()
}

// isNew remembers an ending, and reports whether it is the first report of it.
func (d *Decoder) isNew(e ending) bool {
	if slices.Contains(d.endings, e) {
		return false
	}
	d.endings = append(slices.Delete(d.endings, 0, max(0, len(d.endings)+1-maxEndings)), e)
	return true
}

func (d *Decoder) forget(turn source.Digest) {
	d.endings = slices.DeleteFunc(d.endings, func(e ending) bool { return e.turn == turn })
}
