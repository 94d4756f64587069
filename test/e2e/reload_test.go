package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func reloadWith(d *testbed.Daemon, config string) {
	d.WriteConfig(config)
	d.Signal(syscall.SIGHUP)
}

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	broker := testbed.StartMosquitto(t)
	mqtt := fmt.Sprintf("mqtt: {broker: %q}\n", broker.URL)
	subscriber := broker.Subscribe("agentd/#")
	d := testbed.StartDaemon(t, mqtt)
	subscriber.Await("agentd/test/availability", "online")
	app := d.Dial()
	app.Send(linkUpLine, testbed.Flag(state.Listening, true))

	reloadWith(d, mqtt+"leds: {driver: file, path: $DIR/frames, count: 5}")
	status := d.AwaitStatus(func(s protocol.Status) bool { return s.LEDs.Count == 5 })
	assert.Equal(t, state.Listening, status.State.State)
	d.AwaitLit(true)
	app.Send(mutedLine)
	subscriber.Await("agentd/test/state", `"muted":true`)
	assert.Equal(t, []string{"online"}, subscriber.Payloads("agentd/test/availability"))

	reloadWith(d, mqtt+"device: {id: hall}")
	subscriber.Await("agentd/test/availability", "offline")
	subscriber.Await("agentd/hall/state", `"state":"listening"`)
}

func TestABadConfigLeavesTheOldOneRunning(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	reloadWith(d, "leds: {board: nonesuch}")
	assert.Contains(t, d.AwaitProblem("bad_config"), "agentd.yaml:1: leds.board")
	d.Send(testbed.Flag(state.Listening, true))
	d.AwaitLit(true)

	reloadWith(d, "socket: $DIR/elsewhere.sock")
	d.AwaitProblem("needs_restart")
	reloadWith(d, "")
	d.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) == 0 })
}

func TestRemovingASourceTakesItsStateAndProblemsWithIt(t *testing.T) {
	satellite := testbed.StartLVA(t)
	d := testbed.StartDaemon(t, fmt.Sprintf("sources: {lva: {url: %q}}", satellite.URL))
	satellite.Send(`muted {"muted":true}`)
	d.AwaitStatus(func(s protocol.Status) bool { return s.Muted })
	satellite.Stop()
	d.AwaitState(state.Offline)
	reloadWith(d, "")
	d.AwaitStatus(func(s protocol.Status) bool {
		return s.State.State == state.Idle && !s.Muted && len(s.Sources) == 0 && len(s.Problems) == 0
	})
}
