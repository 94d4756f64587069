package bench

import (
	"fmt"
	"slices"
	"time"
)

const (
	// sessionTurns is how many turns one detector meets, so that its first, with nothing learned, count too.
	sessionTurns = 25
	// earlyBy is how far before the true end an end must be to be early.
	earlyBy = 50 * time.Millisecond
)

// Score is how one rule did.
type Score struct {
	// Early is the share of turns that it ended early. The others are lateness.
	Early            float64
	Median, P95, Max time.Duration
}

// Result is a scenario's scores: agentd's, and those of the rules that it replaces.
type Result struct {
	Agentd, Server, Timer300, Timer500 Score
}

// scores collects one rule's ends.
type scores struct {
	early    int
	lateness []time.Duration
}

func (s *scores) add(t turn, end time.Duration) {
	if end < t.trueEnd-earlyBy {
		s.early++
	}
	s.lateness = append(s.lateness, end-t.due)
}

func (s *scores) score() Score {
	slices.Sort(s.lateness)
	n := len(s.lateness)
	return Score{Early: float64(s.early) / float64(n), Median: s.lateness[n/2], P95: s.lateness[n*95/100], Max: s.lateness[n-1]}
}

// Run plays turns of the scenario, of which there must be at least one. The same seed gives the same result.
func Run(scenario Scenario, voices []Voice, turns int, seed uint64) (Result, error) {
	m := newModel(scenario, seed)
	var agentd, server, timer300, timer500 scores
	var d *device
	for i := range turns {
		if i%sessionTurns == 0 || scenario.firstReply {
			d = newDevice()
		}
		voice := voices[i/sessionTurns%len(voices)]
		if scenario.mixedVoices {
			voice = voices[m.IntN(len(voices))]
		}
		t := m.turn(voice, d.now)
		end, err := d.play(t, scenario.closes)
		if err != nil {
			return Result{}, fmt.Errorf("%s, turn %d: %w", scenario.Name, i+1, err)
		}
		agentd.add(t, end)
		server.add(t, t.falseAt)
		timer300.add(t, timer(t, scenario, 300*time.Millisecond))
		timer500.add(t, timer(t, scenario, 500*time.Millisecond))
	}
	return Result{agentd.score(), server.score(), timer300.score(), timer500.score()}, nil
}

// timer is when a fixed timer ends the turn: once the server is done, the reply has begun and it has been silent
// for this long. Its threshold is set by hand to suit the scenario, a help that agentd does not get.
func timer(t turn, scenario Scenario, wait time.Duration) time.Duration {
	threshold := float32(audible)
	switch {
	case scenario.noisy:
		threshold *= 2
	case scenario.quiet:
		threshold *= quietGain
	}
	var lastSound time.Duration
	for i, peak := range t.speaker {
		now := length(i + 1)
		if peak > threshold {
			lastSound = now
		}
		if lastSound > 0 && now >= t.falseAt && now-lastSound >= wait {
			return now
		}
	}
	return length(len(t.speaker))
}
