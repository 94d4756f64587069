package openai

import (
	"cmp"
	"slices"
	"time"

	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Name is the event_type of the lines that carry these events.
const Name = "openai"

// maxResponses is how many responses are remembered, to know their late events.
const maxResponses = 16

// Decoder is a source.Stack. Its zero value is ready for use.
type Decoder struct {
	source.Follower
	// rate and keepsTalking are the session's settings.
	rate         int64
	keepsTalking bool

	responses []*response
	// current is the conversation's latest response, and sounding is the latest that gave sound. Either may be nil.
	current, sounding *response
	// tools counts the current response's calls, less their answers, which may come first.
	tools int
}

type response struct {
	id        source.Digest
	rate      int64
	outOfBand bool
	sounded   bool
	// done is set by response.done, and cut once the rest of it will not be played.
	done, cut bool
}

// Decode implements source.Stack.
func (d *Decoder) Decode(now time.Duration, payload protocol.Object, transcripts bool) (protocol.Message, error) {
	e := readEvent(payload, transcripts)
	if err := payload.Err(); err != nil {
		return protocol.Message{}, err
	}
	if e.kind == unknown {
		return protocol.Message{}, protocol.ErrUnknown
	}
	d.Turn.Begin(now)
	if d.take(&e); e.kind == audioDelta {
		return protocol.Message{Type: Name + ".audio", Inputs: d.Turn.Inputs()}, nil
	}
	return d.Message(Name, e.Echo), nil
}

// Reset implements source.Stack.
func (d *Decoder) Reset() { *d = Decoder{rate: d.rate, keepsTalking: d.keepsTalking} }

func (d *Decoder) take(e *event) {
	turn := &d.Turn
	switch e.kind {
	case sessionCreated:
		*d = Decoder{Follower: d.Follower, rate: e.rate, keepsTalking: e.keepsTalking}
		turn.Restart()
	case sessionUpdated:
		d.rate, d.keepsTalking = cmp.Or(e.rate, d.rate), e.keepsTalking
	case speechStarted:
		if turn.Listen(true); !d.keepsTalking {
			d.bargeIn()
			d.cancel(d.current)
		}
	case speechEnded:
		if turn.AwaitAnswer(); d.generating() && !d.current.sounded {
			turn.Think(state.ThinkingLimit)
		}
	case inputCleared:
		turn.Listen(false)
	case responseCreated:
		d.create(e)
	case audioDelta:
		if r := d.response(e.responseID); !r.cut && !r.done && e.bytes > 0 {
			if r != d.sounding {
				turn.NextResponse()
			}
			d.sounding, r.sounded = r, true
			turn.AddAudio(source.PlayTime(e.bytes, cmp.Or(r.rate, d.rate, pcmRate)))
		}
	case audioDone:
		r := d.response(e.responseID)
		if d.endAudio(r); r == d.current && d.generating() {
			turn.Think(state.ThinkingLimit) // A tool's arguments may take longer to write than this takes to play.
		}
	case responseDone:
		d.finish(e)
	case bufferStarted:
		if r := d.response(e.responseID); !r.cut {
			d.sounding, r.sounded = r, true
			turn.Speak()
		}
	case bufferStopped:
		d.drain(e)
	case audioCut:
		d.bargeIn()
	case itemAdded:
		if d.tools--; d.tools == 0 && !d.generating() {
			turn.Think(source.AnswerWait)
		}
	case failure:
		d.fail(e)
	}
}

// generating reports whether the conversation has a response under way that is still wanted.
func (d *Decoder) generating() bool { return d.current != nil && !d.current.done && !d.current.cut }

// response finds a response, or adds it: the daemon may have started after it did.
func (d *Decoder) response(id source.Digest) *response {
	if i := slices.IndexFunc(d.responses, func(r *response) bool { return r.id == id }); i >= 0 {
		return d.responses[i]
	}
	r := &response{id: id}
	d.responses = append(slices.Delete(d.responses, 0, max(0, len(d.responses)+1-maxResponses)), r)
	return r
}

func (d *Decoder) create(e *event) {
	r := d.response(e.responseID)
	*r = response{id: r.id, rate: e.rate, outOfBand: e.outOfBand}
	if r.outOfBand {
		return
	}
	if d.current != nil {
		d.endAudio(d.current) // The conversation has one response at a time, so the end of that one was missed.
	}
	d.current, d.tools = r, 0
	d.Turn.Think(state.ThinkingLimit)
}

func (d *Decoder) endAudio(r *response) {
	if r == d.sounding {
		d.Turn.EndAudio()
	}
}

// drain takes WebRTC's end of the sound, and shows what is still to come.
func (d *Decoder) drain(e *event) {
	switch d.Turn.StopSpeaking(); {
	case d.generating():
		d.Turn.Think(state.ThinkingLimit)
	case d.tools > 0:
		d.Turn.AwaitTool()
	case d.current != nil && d.current.id == e.responseID && !d.current.sounded:
		d.Turn.Rest() // This response's sound followed the last one's with no break, so WebRTC reported no start for it.
	}
}

func (d *Decoder) bargeIn() {
	if d.Turn.Playing() {
		d.Turn.Interrupt()
		d.cancel(d.sounding)
	}
}

func (d *Decoder) cancel(r *response) {
	if r != nil {
		r.cut = true
	}
	if r == d.current {
		d.tools = 0
	}
}

func (d *Decoder) finish(e *event) {
	r := d.response(e.responseID)
	if r.done {
		return
	}
	rulesThinking := !r.outOfBand && !r.cut && (r == d.current || !d.generating())
	if r.done = true; e.State == "cancelled" {
		if r == d.sounding {
			d.bargeIn()
		}
		d.cancel(r)
	}
	if d.endAudio(r); e.failed {
		d.Turn.Fail(e.fault)
	}
	switch {
	case !rulesThinking:
	case r.cut || e.failed:
		d.Turn.Rest()
	case e.tools > 0 && d.tools+e.tools > 0:
		d.tools += e.tools
		d.Turn.AwaitTool()
	case e.tools > 0, e.hasAudio && !r.sounded: // The tools have answered already, or WebRTC has yet to start the sound.
		d.Turn.Think(source.AnswerWait)
	default:
		d.Turn.Rest()
	}
}

func (d *Decoder) fail(e *event) {
	if !e.failed {
		return
	}
	switch d.Turn.Fail(e.fault); {
	case e.fault.Code == "session_expired":
		d.Turn.Disconnect()
	case !d.generating() && d.tools <= 0:
		d.Turn.Rest()
	}
}
