package recording

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/state"
)

const ms = time.Millisecond

// drawing tells a timeline what an engine would, so that these tests do not depend on the detector's judgement.
type drawing struct {
	*timeline
	text *strings.Builder
}

func newDrawing() drawing {
	text := new(strings.Builder)
	return drawing{newTimeline(text), text}
}

func (d drawing) begins(at time.Duration) {
	d.input(at, state.Input{Kind: state.SetSpeaking, On: true})
	d.starts(at)
}

func (d drawing) starts(at time.Duration) { d.event(state.Event{Type: state.SpeakingStarted, At: at}) }

func (d drawing) ends(at time.Duration, reason state.Reason, next state.State) {
	d.event(state.Event{Type: state.SpeakingEnded, At: at, EndedBy: state.BySilence, Reason: reason, State: next})
}

// sounds reports a sound when it is over.
func (d drawing) sounds(from, to time.Duration) {
	peaks := slices.Repeat([]float32{0.5}, int((to-from)/playback.FrameLength))
	d.observation(to, playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: peaks})
}

func TestAReplyThatResumesIsDrawnAsOneTurn(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	d.sounds(200*ms, 2000*ms)
	d.ends(4000*ms, "mid_turn", state.Thinking)
	d.sounds(7000*ms, 7200*ms)
	d.starts(7200 * ms)
	d.input(7500*ms, state.Input{Kind: state.SetSpeaking})
	d.sounds(7200*ms, 8000*ms)
	d.ends(8800*ms, "voice_pauses", state.Idle)
	d.sounds(10500*ms, 10700*ms)
	d.starts(10700 * ms)
	d.sounds(10700*ms, 11400*ms)
	d.ends(12000*ms, "voice_pauses", state.Idle)
	d.finish()
	assert.Equal(t, `turn 1, from 0.00 s
  server   ██████████████████████████████████████······················  done at 7.50 s
  audible  ██████████························██████············█████···  stopped at 11.40 s
  agentd   ████████████████████···············█████████·········███████  ended at 12.00 s by silence (voice_pauses), +600 ms
           ended at 4.00 s by silence (mid_turn), showed thinking, and resumed at 7.20 s
           ended at 8.80 s by silence (voice_pauses), and resumed at 10.70 s
`, d.text.String())
}

func TestANewTrueBeginsANewTurnAndTheSoundBetweenIsNeithers(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	d.input(100*ms, state.Input{Kind: state.SetSpeaking, Audio: 1800 * ms})
	d.sounds(200*ms, 2000*ms)
	d.ends(2100*ms, "exact_length", state.Idle)
	d.sounds(4000*ms, 4200*ms)
	d.begins(4500 * ms)
	d.ends(5000*ms, "", state.Idle)
	d.finish()
	assert.Regexp(t, `^turn 1, from 0.00 s
.*done at 1.80 s
.*stopped at 2.00 s
.*ended at 2.10 s by silence \(exact_length\), \+100 ms
turn 2, from 4.50 s
.*never said that it was done
.*nothing heard
.*ended at 5.00 s by silence
$`, d.text.String())
}

func TestSoundQueuedJustBeforeItsTrueIsTheNewTurns(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	d.sounds(0, 1800*ms)
	d.ends(2900*ms, "", state.Idle)
	d.observation(3290*ms, playback.Observation{Monitor: playback.Tap, Sign: playback.Levels, Peaks: slices.Repeat([]float32{0.5}, 50), Ahead: 500 * ms})
	d.begins(3300 * ms)
	d.ends(3900*ms, "", state.Idle)
	d.finish()
	assert.Regexp(t, `(?s)stopped at 1.80 s.*, \+1100 ms\nturn 2.*stopped at 3.79 s.*, \+110 ms`, d.text.String())
}

func TestAnEarlyEndIsDrawnUntilTheSoundStops(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	d.sounds(0, 1000*ms)
	d.ends(1000*ms, "", state.Idle)
	d.sounds(1400*ms, 3000*ms)
	d.sounds(3900*ms, 6000*ms)
	d.sounds(8000*ms, 8200*ms)
	d.finish()
	assert.Regexp(t, `█  stopped at 6.00 s\n.*, -5000 ms\n$`, d.text.String())
}

func TestSoundThatRunsIntoTheNextTurnIsGivenNoEnd(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	d.sounds(0, 1000*ms)
	d.ends(1000*ms, "", state.Idle)
	d.sounds(1000*ms, 4980*ms)
	d.begins(5000 * ms)
	assert.Regexp(t, `still sounding at 4.98 s\n.*ended at 1.00 s by silence\n$`, d.text.String())
}

func TestATurnIsNotKeptForEver(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	d.ends(time.Second, "", state.Idle)
	d.sounds(time.Hour, time.Hour+time.Second)
	assert.Contains(t, d.text.String(), "turn 1")
}

func TestReplaysJSONNamesTheReason(t *testing.T) {
	var out strings.Builder
	eventLines{&out}.event(state.Event{Type: state.SpeakingEnded, EndedBy: state.BySilence, Reason: "word_times"})
	assert.Contains(t, out.String(), `"reason":"word_times"`)
}

func TestALongTurnIsDrawnInTheMemoryOfAShortOne(t *testing.T) {
	d := newDrawing()
	d.begins(0)
	for at := time.Duration(0); at < 6*time.Hour; at += 10 * time.Second {
		if at < 2*time.Hour || at >= 4*time.Hour {
			d.sounds(at, at+9*time.Second)
		}
	}
	assert.Less(t, int64(cap(d.turn.loudness.exact)+cap(d.turn.loudness.blocks)), 3*exactFrames)
	d.ends(6*time.Hour, "", state.Idle)
	d.finish()
	assert.Regexp(t, `audible  █{20,21}·{18,20}█{20,21}  stopped at 21599.00 s\n.*, \+1000 ms`, d.text.String())
}

func TestAGapOfYearsInATurnTakesNoMemory(t *testing.T) {
	const later = 100_000 * time.Hour
	d := newDrawing()
	d.begins(0)
	d.sounds(0, time.Second)
	d.sounds(later, later+time.Second)
	d.ends(later+2*time.Second, "", state.Idle)
	d.finish()
	assert.Regexp(t, `audible  █·{58}█  stopped at 360000001.00 s`, d.text.String())
}
