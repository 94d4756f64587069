package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

// afterMessages runs send, and returns the status once the daemon has taken that many more messages from its one source.
func afterMessages(d *testbed.Daemon, count uint64, send func()) protocol.Status {
	before := d.Status().Sources[0].Messages
	send()
	return d.AwaitStatus(func(status protocol.Status) bool { return status.Sources[0].Messages >= before+count })
}

func awaitReload(d *testbed.Daemon, config string) {
	digest := d.Status().ConfigDigest
	reloadWith(d, config)
	d.AwaitStatus(func(status protocol.Status) bool { return status.ConfigDigest != digest })
}

func TestLVALeavesAnAppsListeningAndMuteAlone(t *testing.T) {
	for name, opening := range map[string][]string{"an app with a link": {linkUpLine}, "a script": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, lva := startWithLVA(t, unheard)
			d.Dial().Send(append(opening, testbed.Flag(state.Listening, true), mutedLine)...)
			watcher := d.Watch()

			afterMessages(d, 2, func() { lva.Send("idle", `muted {"muted":false}`) })
			lva.Stop()
			d.AwaitStatus(func(status protocol.Status) bool { return !status.Connected("lva") })
			lva.Greet(testbed.LVASnapshot(true, false), "idle")
			lva.Resume()
			awaitSourceLink(d)
			lva.Send("pipeline_error", "pipeline_error") // the first may be taken for a replay
			watcher.Await(state.Failed)

			status := d.Status()
			assert.Equal(t, state.Listening, status.State.State)
			assert.True(t, status.Listening && status.Muted, "%+v", status.State)
			assert.NotContains(t, watcher.Types(), state.ListeningEnded)
			assert.NotContains(t, watcher.Types(), state.Unmuted)
		})
	}
}

func TestLVAsMuteEndsWhenItGoesAndReturnsWithItsSnapshot(t *testing.T) {
	t.Parallel()
	d, lva := startWithLVA(t, unheard)
	assert.True(t, afterMessages(d, 2, func() { lva.Send(`muted {"muted":true}`, "disconnected") }).Muted, "only Home Assistant is lost")
	lva.Stop()
	d.AwaitStatus(func(status protocol.Status) bool { return !status.Muted })
	lva.Greet(testbed.LVASnapshot(true, true))
	lva.Resume()
	d.AwaitStatus(func(status protocol.Status) bool { return status.Muted })
}

func TestAMutedWyomingSatelliteIsNeverWronglyMuted(t *testing.T) {
	// Each disturbance returns the satellite's connection afterwards. A new one has sent nothing yet.
	dial := func(t *testing.T, d *testbed.Daemon, file string) *testbed.Wyoming {
		return testbed.DialWyoming(t, "unix://"+d.Dir+"/"+file)
	}
	for name, test := range map[string]struct {
		disturb    func(*testing.T, *testbed.Daemon, *testbed.Wyoming) *testbed.Wyoming
		staysMuted bool
	}{
		"a reload": {staysMuted: true, disturb: func(_ *testing.T, d *testbed.Daemon, satellite *testbed.Wyoming) *testbed.Wyoming {
			awaitReload(d, unheard+`mqtt: {broker: "", transcripts: true}`+"\n"+wyomingOnASocket)
			return satellite
		}},
		"a reload that moves the listener": {disturb: func(t *testing.T, d *testbed.Daemon, _ *testbed.Wyoming) *testbed.Wyoming {
			awaitReload(d, unheard+`sources: {wyoming: {listen: "unix://$DIR/moved.sock"}}`)
			return dial(t, d, "moved.sock")
		}},
		"a restart of the satellite": {disturb: func(t *testing.T, d *testbed.Daemon, satellite *testbed.Wyoming) *testbed.Wyoming {
			satellite.Close()
			d.AwaitState(state.Offline)
			return dial(t, d, "wyoming.sock")
		}},
		"a restart of agentd": {disturb: func(t *testing.T, d *testbed.Daemon, _ *testbed.Wyoming) *testbed.Wyoming {
			d.Stop()
			d.Start()
			return dial(t, d, "wyoming.sock")
		}},
	} {
		for _, event := range []string{"run-satellite", "detection"} {
			t.Run(name+", then "+event, func(t *testing.T) {
				t.Parallel()
				d, satellite := startWithWyoming(t, unheard)
				send := func(event string) protocol.Status { return afterMessages(d, 1, func() { satellite.Send(event) }) }
				assert.True(t, send("pause-satellite").Muted)

				satellite = test.disturb(t, d, satellite)
				assert.Equal(t, test.staysMuted, d.Status().Muted)

				status := send(event)
				assert.False(t, status.Muted)
				assert.Equal(t, event == "detection", status.Listening)
				assert.True(t, send("pause-satellite").Muted, "the next mute shows")
			})
		}
	}
}

func TestReloadingTranscriptsKeepsTheSatellitesConnection(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	home := broker.Subscribe("agentd/test/#")
	mqtt := func(transcripts bool) string {
		return unheard + fmt.Sprintf("mqtt: {broker: %q, transcripts: %t}\n", broker.URL, transcripts)
	}
	d, satellite := startWithWyoming(t, mqtt(false))
	for _, transcripts := range []bool{true, false} {
		awaitReload(d, mqtt(transcripts)+wyomingOnASocket)
		d.AwaitStatus(func(status protocol.Status) bool { return status.MQTT.Connected })
		satellite.Send(fmt.Sprintf(`transcript {"text":"transcripts are %t"}`, transcripts), fmt.Sprintf(`detection {"name":"%t"}`, transcripts))
		home.Await("agentd/test/source/wyoming.detection", fmt.Sprint(transcripts))
	}
	assert.Equal(t, []string{`{"type":"transcript","data":{"text":"transcripts are true"}}`, `{"type":"transcript"}`},
		home.Payloads("agentd/test/source/wyoming.transcript"))
}
