package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const agoraToken = "s3cret-token"

func TestAgoraLoginReachesLEDsAndMQTT(t *testing.T) {
	broker := testbed.StartMosquitto(t)
	home := broker.Subscribe("agentd/test/#")
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	d := testbed.StartDaemon(t, agora.Config("channel: kitchen", "token_file: "+testbed.WriteFile(t, "token", agoraToken+"\n"))+
		"mqtt: {broker: "+broker.URL+"}")
	login := agora.AwaitLogin()
	assert.Equal(t, agoraToken, login.Token)
	home.Await("agentd/test/availability", "online")

	login.Publish(`{"event_id":"a1","event_type":"state.speaking","event_ms":2,"payload":{"value":true,"timestamp":1}}`)
	d.AwaitLit(true)
	home.Await("agentd/test/state", `"speaking"`)
	home.Await("agentd/test/source/state.speaking", `"a1"`)

	home.Publish("agentd/test/interrupt/set", "PRESS")
	assert.Equal(t, "message.interrupt", login.AwaitSent(1)[0].CustomType)
	events := d.Watch()
	login.Publish(
		`{"object":"assistant.transcription","turn_id":1,"turn_status":2,"text":"private"}`,
		`{"object":"message.interrupt","turn_id":1}`,
		testbed.Flag(state.Listening, true),
		`{"object":"message.error","module":"llm","code":500}`,
	)
	events.Await(state.Failed)
	assert.Equal(t, []state.EventType{state.Interrupted, state.SpeakingEnded, state.ListeningStarted, state.Failed}, events.Types())
	assert.NotContains(t, home.Await("agentd/test/source/assistant.transcription", "turn_status").Payload, "private")

	login.Crash()
	assert.Equal(t, state.Offline, events.Await(state.Disconnected).State)
	assert.Equal(t, state.Idle, events.Await(state.Connected).State)
	agora.AwaitLogin().KickOut()
	assert.Contains(t, d.AwaitProblem("user_id_in_use"), "user id is in use")
	assert.NotContains(t, d.Run("status", "--json").Stdout+d.Run("status").Stdout+d.Log.String(), agoraToken)
}

func TestAgoraJoinAndLeaveShowNoLostLink(t *testing.T) {
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	d := testbed.StartDaemon(t, agora.Config())
	events := d.Watch()
	for _, channel := range []string{"one", "two"} {
		d.Send(fmt.Sprintf(`{"request":"rtm.join","channel":%q,"user_id":"u","token":%q}`, channel, agoraToken))
		login := agora.AwaitLogin()
		assert.Equal(t, []string{channel, "u", agoraToken}, []string{login.Channel, login.UserID, login.Token})
		login.Publish(testbed.Flag(state.Listening, true))
		events.Await(state.ListeningStarted)
	}
	d.Send(`{"request":"rtm.leave"}`)
	assert.Equal(t, state.Idle, events.Await(state.ListeningEnded).State)
	assert.NotContains(t, events.Types(), state.Disconnected)
	d.AwaitStatus(func(status protocol.Status) bool {
		login := status.Sources[0].Login
		return login.Phase == protocol.Waiting && login.BridgePID == 0
	})
}

func TestAgoraBridgeEndsWithTheDaemon(t *testing.T) {
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	d := testbed.StartDaemon(t, agora.Config("channel: kitchen"))
	login := agora.AwaitLogin()
	d.Stop()
	login.AwaitExit()

	d.Start()
	login = agora.AwaitLogin()
	require.NoError(t, syscall.Kill(login.PID, syscall.SIGSTOP))
	d.Kill()
	login.AwaitExit()
}

func TestAgoraLibraryMayArriveLate(t *testing.T) {
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	require.NoError(t, os.Rename(agora.Library, agora.Library+".away"))
	d := testbed.StartDaemon(t, agora.Config("channel: kitchen"))
	assert.Contains(t, d.AwaitProblem("library_missing"), "sources.rtm.library")
	d.AwaitState(state.Offline)
	require.NoError(t, os.Rename(agora.Library+".away", agora.Library))
	d.AwaitState(state.Idle)
	assert.Empty(t, d.Status().Problems)
}

func TestAgoraPresenceAndMessagesUpdateOnce(t *testing.T) {
	d := testbed.StartDaemon(t, "sources: {rtm: {agent_id: 7}}")
	events := d.Watch()
	presence := func(user, states string) string {
		return `{"eventType":"REMOTE_STATE_CHANGED","publisher":"` + user + `","stateChanged":{` + states + `}}`
	}
	d.Send(
		`{"eventType":"SNAPSHOT","snapshot":[{"userId":"7","states":{"state":"listening","turn_id":"1"}}]}`,
		presence("8", `"speaking":"true"`),
		testbed.Flag(state.Thinking, true),
		testbed.Flag(state.Listening, false),
		testbed.Flag(state.Speaking, true),
		testbed.Flag(state.Thinking, false),
		presence("7", `"state":"thinking","turn_id":"1"`),
		`{"eventType":"REMOTE_LEAVE","publisher":"8"}`,
		`{"eventType":"REMOTE_LEAVE","publisher":"7"}`,
	)
	assert.Equal(t, state.Offline, events.Await(state.SpeakingEnded).State)
	assert.Equal(t, []state.EventType{
		state.ListeningStarted, state.ListeningEnded, state.ThinkingStarted, state.ThinkingEnded,
		state.SpeakingStarted, state.Disconnected, state.SpeakingEnded,
	}, events.Types())
}

func TestAgoraPresenceOfAnotherChannelChangesNothing(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	d.Send(`{"eventType":"REMOTE_STATE_CHANGED","channelName":"kitchen","publisher":"7","stateChanged":{"listening":"true"}}`)
	for _, line := range []string{
		`{"eventType":"SNAPSHOT","channelName":"lobby","snapshot":[{"userId":"me","states":{}}]}`,
		`{"eventType":"REMOTE_LEAVE","channelName":"lobby","publisher":"7"}`,
		`{"eventType":"REMOTE_STATE_CHANGED","channelName":"lobby","publisher":"7","stateChanged":{"listening":"false"}}`,
	} {
		d.Send(line)
		assert.Equal(t, state.Listening, d.Status().State.State, line)
	}
	d.Send(
		`{"event_type":"conversation.ended"}`,
		`{"eventType":"REMOTE_STATE_CHANGED","channelName":"hall","publisher":"7","stateChanged":{"listening":"true"}}`,
		`{"eventType":"REMOTE_TIMEOUT","channelName":"kitchen","publisher":"7"}`,
	)
	assert.Equal(t, state.Listening, d.Status().State.State, "the next conversation is in a new channel")
	d.Send(`{"eventType":"REMOTE_LEAVE","channelName":"hall","publisher":"7"}`)
	d.AwaitState(state.Offline)
}

func TestAgoraFailedCallGivesTheLibrarysText(t *testing.T) {
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	d := testbed.StartDaemon(t, agora.Config())
	d.Send(`{"request":"rtm.join","channel":"c","user_id":"login returns -7"}`)
	status := d.AwaitStatus(func(s protocol.Status) bool { return len(s.Problems) > 0 })
	assert.Contains(t, status.Problems[0].Message, "Not initialized")
	assert.NotContains(t, status.Problems[0].Error(), "token")
}
