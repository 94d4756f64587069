package monitor

import (
	"context"
	"strings"
	"sync"

	"agentd/internal/health"
	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/playback/pulse"
)

// choice is a monitor that a Config calls for.
type choice struct {
	name  playback.Monitor
	run   func(ctx context.Context, arm <-chan bool, observe func(playback.Observation), report func(error))
	check func(ctx context.Context) (string, error)
	// excused is whether err is only the absence of something that the config never named.
	excused func(err error) bool
}

func (c Config) choices() (choices []choice) {
	auto := c.Monitor == playback.Auto
	if auto || c.Monitor == playback.Pulse {
		choices = append(choices, choice{
			name: playback.Pulse,
			run: func(ctx context.Context, arm <-chan bool, observe func(playback.Observation), report func(error)) {
				pulse.Run(ctx, c.Pulse, arm, observe, report)
			},
			check:   func(ctx context.Context) (string, error) { return pulse.Check(ctx, c.Pulse) },
			excused: func(err error) bool { return auto && c.Pulse == pulse.Config{} && pulse.IsAbsent(err) },
		})
	}
	if auto || c.Monitor == playback.ALSA {
		choices = append(choices, choice{
			name: playback.ALSA,
			run: func(ctx context.Context, arm <-chan bool, observe func(playback.Observation), report func(error)) {
				alsa.Run(ctx, c.ALSA, arm, observe, report)
			},
			check:   func(context.Context) (string, error) { return alsa.Check(c.ALSA) },
			excused: func(err error) bool { return auto && c.ALSA.Device == "" && alsa.IsAbsent(err) },
		})
	}
	return choices
}

// Set is the running monitors.
type Set struct {
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	armed bool
	arms  []chan bool // each holds the latest value that its monitor has yet to see
	// pulseErr is the pulse monitor's problem. It is none while relayed, since another process hears the server.
	pulseErr  error
	pulsePart health.Part
	relayed   bool
}

// Start runs the monitors in the background, unarmed. They call observe from their own goroutines,
// and report their problems under part. The config must be valid.
func Start(cfg Config, observe func(playback.Observation), part health.Part) *Set {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Set{cancel: cancel, pulsePart: part.Sub(string(playback.Pulse))}
	for _, c := range cfg.choices() {
		arm := make(chan bool, 1)
		s.arms = append(s.arms, arm)
		s.running.Go(func() {
			part := part.Sub(string(c.name))
			defer part.Retire()
			c.run(ctx, arm, observe, func(err error) {
				if err != nil && c.excused(err) {
					err = nil
				}
				s.mu.Lock()
				defer s.mu.Unlock()
				if c.name == playback.Pulse {
					s.pulseErr = err
				}
				report(part, err, c.name == playback.Pulse && s.relayed)
			})
		})
	}
	return s
}

func report(part health.Part, err error, excused bool) {
	if err == nil || excused {
		part.OK()
	} else {
		part.Fail(err)
	}
}

// SetRelayed says whether `agentd monitor` reports a sound server, so that the daemon need not reach one itself.
func (s *Set) SetRelayed(relayed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if relayed != s.relayed {
		s.relayed = relayed
		report(s.pulsePart, s.pulseErr, relayed)
	}
}

// Arm says whether a reply may be playing or about to play. Levels are recorded, and cards polled, only then.
// It never blocks, and repeating a value costs nothing.
func (s *Set) Arm(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if on == s.armed {
		return
	}
	s.armed = on
	for _, arm := range s.arms {
		select {
		case <-arm:
		default:
		}
		arm <- on
	}
}

// Close stops the monitors and clears their problems. It waits for any call of observe to return.
func (s *Set) Close() {
	s.cancel()
	s.running.Wait()
}

// Check tries each monitor that cfg calls for, and says what would be heard. It records nothing.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	switch cfg.Monitor {
	case playback.Tap:
		return "levels come from the ALSA device agentd, a client or agentd tap", nil
	case playback.Player:
		return "the app reports its own playback", nil
	case playback.None:
		return "off, so the server's estimate ends speaking", nil
	}
	var found []string
	for _, c := range cfg.choices() {
		summary, err := c.check(ctx)
		if err != nil {
			problem := health.AsProblem(err)
			if !c.excused(err) {
				return "", &problem
			}
			summary = problem.Message
		}
		found = append(found, string(c.name)+": "+summary)
	}
	return strings.Join(found, "; "), nil
}
