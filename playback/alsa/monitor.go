package alsa

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentd/internal/health"
	"agentd/playback"
)

const (
	pollEvery = 40 * time.Millisecond
	// stallGrace is how long a player that has run out of sound may take to go on with the same reply.
	stallGrace    = 500 * time.Millisecond
	maxSubstreams = 64

	codeNoCard      = "no_sound_card"
	codeSoundServer = "card_held_by_sound_server"
)

// IsAbsent reports whether err only means that no player on this device uses a card directly.
func IsAbsent(err error) bool {
	code := health.AsProblem(err).Code
	return code == codeNoCard || code == codeSoundServer
}

// substream is one of a card's outputs. Its place in the list is its Stream number.
type substream struct {
	path string
	// owner is the thread that was last seen playing, and server names it if it is a sound server's.
	owner, server string
	open          bool
	playedAt      time.Time
}

type monitor struct {
	cfg        Config
	observe    func(playback.Observation)
	report     func(error)
	substreams []substream
	ready      bool
	// server is the sound server that played last, until a player uses a card directly.
	server string
}

// Run reports to observe until ctx ends. It polls while the last value from arm is true.
// Report is told when the monitor fails, and nil each time that it starts to work.
func Run(ctx context.Context, cfg Config, arm <-chan bool, observe func(playback.Observation), report func(error)) {
	m := &monitor{cfg: cfg, observe: observe, report: report}
	m.scan()
	ticker := time.NewTicker(pollEvery)
	ticker.Stop()
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.poll()
		case armed := <-arm:
			ticker.Stop()
			// Nothing is known of a stream between turns. One that plays on is found again, with its age.
			for i := range m.substreams {
				m.close(i)
			}
			if armed && m.scan() {
				m.poll()
				ticker.Reset(pollEvery)
			}
		}
	}
}

// Check says what there is to watch.
func Check(cfg Config) (summary string, err error) {
	m := &monitor{cfg: cfg, observe: func(playback.Observation) {}, report: func(problem error) { err = problem }}
	if m.scan() {
		m.poll()
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("ALSA status, outputs watched: %d", len(m.substreams)), nil
}

// Busy reports whether a program other than a sound server is playing straight to a card.
func Busy(cfg Config) (busy bool) {
	m := &monitor{cfg: cfg, report: func(error) {}}
	m.observe = func(o playback.Observation) { busy = busy || o.Sign == playback.Opened }
	m.scan()
	m.poll()
	return busy
}

// scan lists the outputs afresh, since a card can be plugged in at any time.
func (m *monitor) scan() (found bool) {
	root := filepath.Join(m.cfg.Proc, "asound")
	pattern, _ := m.cfg.pattern()
	paths, _ := fs.Glob(os.DirFS(root), pattern)
	m.substreams = nil
	for _, path := range paths[:min(len(paths), maxSubstreams)] {
		m.substreams = append(m.substreams, substream{path: filepath.Join(root, path)})
	}
	switch {
	case len(paths) == 0:
		m.setProblem(&health.Problem{
			Code:    codeNoCard,
			Message: "no playback device matches " + filepath.Join(root, pattern),
			Fix:     "see that the card is there, and that playback.alsa.device names it: aplay -l",
		})
	case m.server == "":
		m.setProblem(nil)
	}
	return len(paths) > 0
}

func (m *monitor) setProblem(err error) {
	if ready := err == nil; ready != m.ready {
		m.ready = ready
		sign := playback.Lost
		if ready {
			sign = playback.Ready
		}
		m.observe(playback.Observation{Monitor: playback.ALSA, Sign: sign})
	}
	m.report(err)
}

func (m *monitor) poll() {
	server := ""
	for i := range m.substreams {
		sub := &m.substreams[i]
		status := readStatus(sub.path)
		switch status.field("state") {
		case "RUNNING", "DRAINING":
			if owner := status.field("owner_pid"); owner != sub.owner {
				m.close(i) // one player has followed another between two looks
				sub.owner, sub.server = owner, status.soundServer(m.cfg.Proc)
			}
			if sub.server == "" {
				m.open(i, status)
			} else {
				server = sub.server
			}
		case "XRUN", "PREPARED":
			if time.Since(sub.playedAt) > stallGrace {
				m.close(i)
			}
		default:
			m.close(i)
		}
	}
	if server != "" && m.server == "" && !slices.ContainsFunc(m.substreams, func(sub substream) bool { return sub.open }) {
		m.server = server
		m.setProblem(&health.Problem{
			Code:    codeSoundServer,
			Message: server + " holds the sound card, so the card's status does not show when a reply ends",
			Fix:     "set playback.monitor to pulse",
		})
	}
}

func (m *monitor) open(i int, status status) {
	sub := &m.substreams[i]
	sub.playedAt = time.Now()
	if sub.open {
		return
	}
	sub.open, m.server = true, ""
	m.setProblem(nil)
	m.observe(playback.Observation{Monitor: playback.ALSA, Sign: playback.Opened, Stream: uint32(i), Age: status.age(sub.path)})
}

func (m *monitor) close(i int) {
	if sub := &m.substreams[i]; sub.open {
		sub.open = false
		m.observe(playback.Observation{Monitor: playback.ALSA, Sign: playback.Closed, Stream: uint32(i)})
	}
}
