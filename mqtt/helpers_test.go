package mqtt_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/light"
	"agentd/mqtt"
	"agentd/state"
	"agentd/test/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	availabilityTopic = "agentd/kitchen/availability"
	stateTopic        = "agentd/kitchen/state"
	eventTopic        = "agentd/kitchen/event"
	lightTopic        = "agentd/kitchen/light"
	lightSetTopic     = "agentd/kitchen/light/set"
	interruptTopic    = "agentd/kitchen/interrupt/set"
	ledsTopic         = "agentd/kitchen/leds"
	brightnessTopic   = "agentd/kitchen/brightness/set"
	themeTopic        = "agentd/kitchen/theme/set"
	muteTopic         = "agentd/kitchen/mute/set"
	listenTopic       = "agentd/kitchen/listen/set"
	noticeTopic       = "agentd/kitchen/notice/set"
	noticeClearTopic  = "agentd/kitchen/notice/clear"
	diagnosticsTopic  = "agentd/kitchen/diagnostics"
	discoveryTopic    = "homeassistant/device/kitchen/config"

	patience = testbed.Patience
	glance   = 5 * time.Millisecond
)

func ring() mqtt.Device {
	return mqtt.Device{
		ID: "kitchen", Name: "Kitchen speaker", Version: "1.2.3", CanInterrupt: true, CanListen: true, CanMute: true, HasButton: true,
		Themes: []string{"calm", "default"},
		Light:  light.Abilities{Glow: true, Dim: true, Color: true, Effects: light.Effects()},
	}
}

func configFor(url string) mqtt.Config {
	cfg := mqtt.DefaultConfig()
	cfg.Broker = url
	return cfg
}

// rig is a Publisher with all that it tells its daemon.
type rig struct {
	*mqtt.Publisher
	t       testing.TB
	board   *health.Board
	log     testbed.Output
	changes chan light.Change
	inputs  chan state.Input
	// stop returns once the publisher has said goodbye.
	stop func()
}

func start(t testing.TB, cfg mqtt.Config, device mqtt.Device) *rig {
	t.Helper()
	r := newRig(t, cfg, device)
	r.supervise()
	return r
}

func newRig(t testing.TB, cfg mqtt.Config, device mqtt.Device) *rig {
	t.Helper()
	require.NoError(t, cfg.Validate())
	r := &rig{t: t, changes: make(chan light.Change, 100), inputs: make(chan state.Input, 100)}
	r.board = health.NewBoard(slog.New(slog.NewTextHandler(&r.log, nil)))
	r.Publisher = mqtt.New(cfg, device, mqtt.Commands{
		Light: func(change light.Change) { r.changes <- change },
		Input: func(input state.Input) { r.inputs <- input },
	}, r.board.Part("mqtt"))
	return r
}

func (r *rig) supervise() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { retry.Supervise(ctx, r.Publisher, r.board.Part("mqtt")) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(r.stop)
}

// startOnline returns a broker, a subscriber to all of it, and a publisher that has announced itself.
func startOnline(t testing.TB) (*testbed.Mosquitto, *testbed.Subscriber, *rig) {
	t.Helper()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	r := start(t, configFor(broker.URL), ring())
	subscriber.Await(availabilityTopic, "online")
	subscriber.Await(discoveryTopic, "components")
	return broker, subscriber, r
}

func (r *rig) awaitProblem(code string) health.Problem {
	r.t.Helper()
	var found health.Problem
	require.EventuallyWithT(r.t, func(c *assert.CollectT) {
		problems := r.board.Problems()
		require.Len(c, problems, 1)
		require.Equal(c, code, problems[0].Code, problems[0].Message)
		found = problems[0]
	}, patience, glance)
	return found
}

func (r *rig) awaitHealthy() {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(c *assert.CollectT) {
		require.Empty(c, r.board.Problems())
		require.True(c, r.Status().Connected)
	}, patience, glance)
}

func (r *rig) awaitAcknowledged() {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.Status().Queued == 0 }, patience, glance)
}

// step publishes the state and the event with this seq.
func (r *rig) step(seq int) {
	r.SetState([]byte(numbered(seq)))
	r.Event([]byte(numbered(seq)))
}

func numbered(seq int) string { return fmt.Sprintf(`{"seq":%d}`, seq) }

func sequence(payloads []string) []int {
	var seqs []int
	for _, payload := range payloads {
		seqs = append(seqs, int(gjson.Get(payload, "seq").Int()))
	}
	return seqs
}

func span(first, last int) []int {
	var seqs []int
	for seq := first; seq <= last; seq++ {
		seqs = append(seqs, seq)
	}
	return seqs
}

func writeFile(t testing.TB, content string) string { return testbed.WriteFile(t, "file", content) }
