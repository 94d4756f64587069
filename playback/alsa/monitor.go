package alsa

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"agentd/internal/health"
	"agentd/internal/rawio"
	"agentd/internal/retry"
	"agentd/internal/wake"
	"agentd/playback"
	"agentd/protocol/problem"
)

const (
	// rescanEvery is how often a missing card is looked for between turns.
	rescanEvery = time.Minute
	// underrunGrace is how long a player that has run out of sound may take to go on with the same reply.
	underrunGrace = 500 * time.Millisecond
	maxSubstreams = 64
)

// substream is one of a card's outputs. Its place in the list is its Stream number.
type substream struct {
	path string
	// owner is the thread that was last seen playing, and server names it if it is a sound server's.
	owner, server string
	open          bool
	playedAt      time.Time
}

// Monitor is the retry.Task that polls the sound cards.
type Monitor struct {
	cfg        Config
	choice     playback.Monitor
	observe    func(playback.Observation)
	part       health.Part
	armed      atomic.Bool
	armChanged chan struct{}

	substreams []substream
	ready      bool
	// held is set when a sound server plays through a card, until a player uses a card directly.
	held error
}

// New returns an unarmed Monitor, whose Run calls observe. The choice is the config's playback.monitor, for Config.Tolerates.
func New(cfg Config, choice playback.Monitor, observe func(playback.Observation), part health.Part) *Monitor {
	return &Monitor{cfg: cfg, choice: choice, observe: observe, part: part, armChanged: make(chan struct{}, 1)}
}

// Arm says whether a reply may be playing or about to play. The cards are polled only then. It never blocks.
func (m *Monitor) Arm(on bool) {
	if m.armed.Swap(on) != on {
		wake.Signal(m.armChanged)
	}
}

// Policy looks for a missing card now and then, and at once when a turn begins.
func (m *Monitor) Policy() retry.Policy {
	return retry.Policy{Min: rescanEvery, Max: rescanEvery, Wake: m.armChanged}
}

// Run lists the outputs and watches them until Arm changes, so that each turn finds a card that has been plugged in.
func (m *Monitor) Run(ctx context.Context) error {
	if err := m.scan(); m.cfg.Tolerates(m.choice, err) {
		return retry.Expected(err)
	} else if err != nil {
		return err
	}
	select {
	case <-m.armChanged: // The new value is read next, and must not end this attempt.
	default:
	}
	tick := make(chan struct{}, 1)
	timer := rawio.NewTimer(tick)
	defer timer.Close()
	poll := func() {
		m.poll()
		timer.Reset(wake.UntilTick())
	}
	if m.armed.Load() {
		poll()
	}
	for {
		if m.held == nil || m.cfg.Tolerates(m.choice, m.held) {
			m.part.OK()
		} else {
			m.part.Fail(m.held)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
			poll()
		case <-m.armChanged:
			// Nothing is known of a stream between turns. One that plays on is found again, with its age.
			for i := range m.substreams {
				m.close(i)
			}
			return nil
		}
	}
}

// Check looks at the cards once, and says what there is to watch.
func Check(cfg Config) (summary string, err error) {
	m, err := probe(cfg)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("ALSA status, outputs watched: %d", len(m.substreams)), nil
}

// Busy reports whether a program other than a sound server is playing straight to a card.
func Busy(cfg Config) bool {
	m, _ := probe(cfg) // With no card, or a held one, nothing is open.
	return m.anyOpen()
}

func probe(cfg Config) (*Monitor, error) {
	m := &Monitor{cfg: cfg, observe: func(playback.Observation) {}}
	err := m.scan()
	m.poll()
	return m, cmp.Or(err, m.held)
}

func (m *Monitor) scan() error {
	root := filepath.Join(m.cfg.Proc, "asound")
	pattern, _ := m.cfg.pattern()
	paths, _ := fs.Glob(os.DirFS(root), pattern)
	m.substreams = nil
	for _, path := range paths[:min(len(paths), maxSubstreams)] {
		m.substreams = append(m.substreams, substream{path: filepath.Join(root, path)})
	}
	m.setReady(len(paths) > 0 && m.held == nil)
	if len(paths) == 0 {
		return problem.NoSoundCard.With(filepath.Join(root, pattern))
	}
	return nil
}

func (m *Monitor) setReady(ready bool) {
	switch {
	case ready && !m.ready:
		m.observe(playback.Observation{Monitor: playback.ALSA, Sign: playback.Ready})
	case !ready && m.ready:
		m.observe(playback.Observation{Monitor: playback.ALSA, Sign: playback.Lost})
	}
	m.ready = ready
}

func (m *Monitor) poll() {
	server := ""
	for i := range m.substreams {
		sub := &m.substreams[i]
		status := readStatus(sub.path)
		switch status.field("state") {
		case "RUNNING", "DRAINING":
			if owner := status.field("owner_pid"); owner != sub.owner {
				m.close(i) // One player has followed another between two polls.
				sub.owner, sub.server = owner, status.soundServer(m.cfg.Proc)
			}
			if sub.server == "" {
				m.open(i, status)
			} else {
				server = sub.server
			}
		case "XRUN", "PREPARED":
			if time.Since(sub.playedAt) > underrunGrace {
				m.close(i)
			}
		default:
			m.close(i)
		}
	}
	if server != "" && m.held == nil && !m.anyOpen() {
		m.held = problem.CardHeldBySoundServer.With(server)
		m.setReady(false)
	}
}

func (m *Monitor) anyOpen() bool {
	return slices.ContainsFunc(m.substreams, func(sub substream) bool { return sub.open })
}

func (m *Monitor) open(i int, status status) {
	sub := &m.substreams[i]
	sub.playedAt = time.Now()
	if sub.open {
		return
	}
	sub.open, m.held = true, nil
	m.setReady(true)
	m.observe(playback.Observation{Monitor: playback.ALSA, Sign: playback.Opened, Stream: uint32(i), Age: status.age(sub.path)})
}

func (m *Monitor) close(i int) {
	if sub := &m.substreams[i]; sub.open {
		sub.open = false
		m.observe(playback.Observation{Monitor: playback.ALSA, Sign: playback.Closed, Stream: uint32(i)})
	}
}
