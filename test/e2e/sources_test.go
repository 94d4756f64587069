package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func stamped(eventType, id string, on bool, ms int) string {
	return fmt.Sprintf(`{"event_id":%q,"event_type":%q,"payload":{"value":%t,"timestamp":%d}}`, id, eventType, on, ms)
}

// TestTwoAppsThatOwnLinks also records each case, which must replay to the same events.
func TestTwoAppsThatOwnLinks(t *testing.T) {
	t.Parallel()
	listen, think, speak := testbed.Flag(state.Listening, true), testbed.Flag(state.Thinking, true), testbed.Flag(state.Speaking, true)
	type device struct {
		*testbed.Daemon
		a, b *testbed.Conn
	}
	hangUp := func(d device, app *testbed.Conn) {
		clients := d.a.Status().Socket.Clients
		app.Close()
		d.AwaitStatus(func(s protocol.Status) bool { return s.Socket.Clients <= clients })
	}
	for name, test := range map[string]struct {
		steps func(device)
		want  protocol.State
	}{
		"A listens, and B thinks and hangs up": {
			func(d device) { d.a.Send(listen); d.b.Send(think); hangUp(d, d.b) },
			protocol.State{State: state.Listening, Listening: true, Active: true}},
		"A listens, B has a turn, and A hangs up": {
			func(d device) {
				d.a.Send(listen)
				d.b.Send(listen, testbed.Flag(state.Listening, false))
				hangUp(d, d.a)
			},
			protocol.State{State: state.Idle}},
		"both count from 1, and B's clock is behind": {
			func(d device) {
				d.a.Send(stamped("state.thinking", "1", false, 90_000), stamped("state.listening", "2", true, 90_000))
				d.b.Send(stamped("state.thinking", "1", true, 80_000))
			},
			protocol.State{State: state.Thinking, Listening: true, Active: true}},
		"A mutes, dies, restarts and listens": {
			func(d device) { d.a.Send(mutedLine); hangUp(d, d.a); d.Dial().Send(linkUpLine, listen) },
			protocol.State{State: state.Listening, Listening: true, Active: true}},
		"an app mutes and listens before it says that it has a link, and dies": {
			func(d device) { late := d.Dial(); late.Send(mutedLine, listen, linkUpLine); hangUp(d, late) },
			protocol.State{State: state.Idle}},
		"an app starts without a link, mutes and dies": {
			func(d device) { early := d.Dial(); early.Send(linkDownLine, mutedLine); hangUp(d, early) },
			protocol.State{State: state.Idle}},
		"a script's mute outlives the script and the apps": {
			func(d device) { d.a.Send(listen); d.Send(mutedLine); d.b.Close(); d.a.Close() },
			protocol.State{State: state.Offline, Muted: true}},
		"an unmute is stamped before its mute": {
			func(d device) {
				d.a.Send(stamped("device.muted", "", true, 9000), stamped("device.muted", "", false, 1000))
			},
			protocol.State{State: state.Idle}},
		"a button is pressed while A speaks": {
			func(d device) { d.a.Send(speak); d.Send(`{"event_type":"button.pressed"}`) },
			protocol.State{State: state.Speaking, Active: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := device{Daemon: testbed.StartDaemon(t, "")}
			events, recorder := d.Watch(), d.Dial()
			recorder.Post(`{"request":"record"}`)
			recording := recorder.ReadLine()
			d.a, d.b = d.Dial(), d.Dial()
			d.a.Send(linkUpLine)
			d.b.Send(linkUpLine)
			test.steps(d)
			status := d.AwaitStatus(func(s protocol.Status) bool {
				s.Since, s.Seq = "", 0
				return s.State == test.want
			})

			recorder.Post(`{"request":"status"}`)
			for line := recorder.ReadLine(); line[2:7] == "at_ms"; line = recorder.ReadLine() {
				recording += line
			}
			file := filepath.Join(d.Dir, "turn.jsonl")
			require.NoError(t, os.WriteFile(file, []byte(recording), 0o600))
			replayed := replayEvents(t, file, "--config", d.Config)
			testbed.Until(t, func() bool { return len(events.Events()) >= int(status.Seq) }, func() string { return "for the last event" })
			require.GreaterOrEqual(t, len(replayed), int(status.Seq), recording)
			for i, live := range events.Events()[:status.Seq] {
				assert.Equal(t, []string{string(live.Type), string(live.State)}, []string{string(replayed[i].Type), string(replayed[i].State)})
			}
		})
	}
}

func TestAnOpenMicrophoneIsPublishedUnderAnotherState(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("agentd/test/#")
	d := testbed.StartDaemon(t, fmt.Sprintf("mqtt: {broker: %q}", broker.URL))
	d.Send(testbed.Flag(state.Thinking, true))
	subscriber.Await("agentd/test/state", `"state":"thinking","muted":false,"listening":false,"active":true`)
	d.Send(testbed.Flag(state.Listening, true))
	subscriber.Await("agentd/test/state", `"state":"thinking","muted":false,"listening":true,"active":true`)
}

func TestAReloadDoesNotForgetWhoTheAgentIs(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "")
	digest := d.Status().ConfigDigest
	d.Send(`{"eventType":"REMOTE_STATE_CHANGED","publisher":"p","stateChanged":{"listening":"true"}}`)
	reloadWith(d, `mqtt: {broker: "", transcripts: true}`)
	d.AwaitStatus(func(s protocol.Status) bool { return s.ConfigDigest != digest })
	d.Send(`{"eventType":"REMOTE_LEAVE","publisher":"p"}`)
	d.AwaitState(state.Offline)
}
