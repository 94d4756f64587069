package engine

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

func sendAs(t *testing.T, e *Engine, client uint32, name, payload string) Result {
	t.Helper()
	line, err := protocol.Parse(`{"event_type":"` + name + `","payload":` + payload + `}`)
	require.NoError(t, err)
	result, err := e.Handle(0, Origin{Client: client}, Message{Line: &line})
	require.NoError(t, err)
	return result
}

func TestAnAppTakesAlongWhatItMadeBeforeItOwnedALink(t *testing.T) {
	e := New(Settings{})
	sendAs(t, e, 1, "notice.show", `{"id":"own"}`)
	sendAs(t, e, 1, "notice.show", `{"id":"taken_over"}`)
	sendAs(t, e, 1, "timer.set", `{"id":"cleared","total_s":60}`)
	sendAs(t, e, 1, "timer.set", `{"id":"own","total_s":60}`)
	sendAs(t, e, 1, "device.volume", `{"value":0.5,"muted":true}`)
	sendAs(t, e, 2, "notice.show", `{"id":"taken_over"}`)
	sendAs(t, e, 2, "timer.set", `{"id":"scripts","total_s":60}`)
	_, _ = e.Handle(0, Origin{Client: 2}, Message{HangUp: true})

	before := e.Indicators(0).Notice
	assert.Len(t, sendAs(t, e, 1, "link.connected", `{"value":true}`).Events, 1, "the move has no event")
	assert.Equal(t, before, e.Indicators(0).Notice)
	assert.Len(t, sendAs(t, e, 1, "timer.cleared", `{"id":"cleared"}`).Events, 1)

	_, _ = e.Handle(0, Origin{Client: 1}, Message{HangUp: true})
	assert.Equal(t, []state.Notice{{ID: "taken_over"}}, e.Notices(0))
	require.Len(t, e.Timers(0), 1)
	assert.Equal(t, "scripts", e.Timers(0)[0].ID)
	assert.False(t, e.Indicators(0).VolumeKnown)
}

func TestWhoMadeWhatIsNotRememberedForEver(t *testing.T) {
	e := New(Settings{})
	for i := range uint32(200) {
		sendAs(t, e, 1+i, "notice.show", fmt.Sprintf(`{"id":%d}`, i))
		sendAs(t, e, 1+i, "timer.ringing", fmt.Sprintf(`{"id":%d}`, i))
		sendAs(t, e, 1+i, "device.volume", fmt.Sprintf(`{"value":0.%d}`, i))
	}
	assert.Len(t, e.clients.made, state.MaxNotices+state.MaxTimers+1)
}

func TestATimerHasItsNameOnlyWhileTranscriptsAreOn(t *testing.T) {
	const pasta = `{"id":1,"name":"pasta","total_s":60}`
	e := New(Settings{})
	assert.NotContains(t, fmt.Sprint(sendAs(t, e, 1, "timer.set", pasta).Events, e.Timers(0), e.Indicators(0)), "pasta")

	e = New(Settings{Transcripts: true})
	sendAs(t, e, 1, "timer.set", pasta)
	assert.Equal(t, "pasta", sendAs(t, e, 1, "timer.ringing", `{"id":1}`).Events[0].Timer.Name)
	version := e.Snapshot().IndicatorsVersion
	e.Configure(Settings{})
	assert.Greater(t, e.Snapshot().IndicatorsVersion, version, "the outputs must drop it too")
	assert.NotContains(t, fmt.Sprint(e.Timers(0), e.Indicators(0), e.Stop(0).Events), "pasta")
}
