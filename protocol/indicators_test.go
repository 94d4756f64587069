package protocol_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

func lineWith(name, payload string) string {
	return `{"event_type":"` + name + `","payload":` + payload + `}`
}

func TestIndicatorLines(t *testing.T) {
	for _, c := range []struct {
		name, payload, echo string
		want                state.Input
	}{
		{"timer.set", `{"id":7,"name":"pasta\n","total_s":600,"left_s":1.5,"paused":true}`, `{"id":"7","total_s":600,"left_s":1.5,"paused":true}`,
			state.Input{Kind: state.SetTimer, Timer: state.Timer{ID: "7", Name: "pasta ", Total: 10 * time.Minute, Left: 1500 * time.Millisecond, Paused: true}}},
		{"timer.set", `{"id":"my pills","total_s":60}`, `{"total_s":60,"left_s":60}`,
			state.Input{Kind: state.SetTimer, Timer: state.Timer{ID: "my pills", Total: time.Minute, Left: time.Minute}}},
		{"timer.cleared", `{"id":"my pills"}`, `{}`, state.Input{Kind: state.ClearTimer, Timer: state.Timer{ID: "my pills"}}},
		{"timer.cleared", `{"all":true}`, `{"all":true}`, state.Input{Kind: state.ClearTimer}},
		{"device.volume", `{"value":0}`, `{"value":0,"muted":false}`, state.Input{Kind: state.SetVolume}},
		{"notice.show", `{"id":" Door","pattern":"BLINK ","color":"Yellow","progress":0,"seconds":1e-9,"priority":-2}`,
			`{"id":"door","pattern":"blink","color":"#ffff00","progress":0,"seconds":0.001,"priority":-2}`,
			state.Input{Kind: state.ShowNotice, Notice: state.Notice{
				ID: "door", Pattern: "blink", Color: [3]uint8{255, 255, 0}, HasColor: true, HasProgress: true, Lasts: time.Millisecond, Priority: -2,
			}}},
		{"notice.clear", `{"id":"Call from Ann"}`, `{"id":""}`, state.Input{Kind: state.ClearNotice, Notice: state.Notice{ID: "call from ann"}}},
		{"button.pressed", `null`, `{"gesture":"single"}`, state.Input{Kind: state.ButtonPress, Gesture: state.Single}},
		{"button.pressed", `{"gesture":"Long"}`, `{"gesture":"long"}`, state.Input{Kind: state.ButtonPress, Gesture: state.Long}},
	} {
		message, err := decode(lineWith(c.name, c.payload))
		require.NoError(t, err, c.payload)
		assert.Equal(t, []state.Input{c.want}, message.Inputs)
		assert.JSONEq(t, lineWith(c.name, c.echo), string(message.Echo()))
	}
}

func TestEachActionHasALine(t *testing.T) {
	for _, action := range state.Actions() {
		line := lineWith(string(action)+".requested", `{}`)
		message, err := decode(line)
		require.NoError(t, err)
		assert.Equal(t, []state.Input{{Kind: state.Request, Action: action}}, message.Inputs)
		assert.JSONEq(t, line, string(protocol.LineOf(message.Inputs[0])))
	}
}

func TestBadIndicatorLinesNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"timer.set", `{"total_s":5}`, "payload.id: missing"},
		{"timer.set", `{"id":1}`, "payload.left_s: missing"},
		{"timer.set", `{"id":1,"left_s":-1}`, "payload.left_s: want a number from 0 to 31622400"},
		{"timer.set", `{"id":1,"total_s":1e999}`, "payload.total_s: want a number from"},
		{"timer.ringing", `{"id":"` + strings.Repeat("x", 129) + `"}`, "payload.id: want 1 to 128 bytes"},
		{"timer.cleared", `{}`, "payload.id: missing"},
		{"timer.cleared", `{"id":""}`, "payload.id: want 1 to 128 bytes"},
		{"device.volume", `{"value":50}`, "payload.value: want a number from 0 to 1"},
		{"device.volume", `{"muted":true}`, "payload.value: missing"},
		{"notice.show", `{"id":" "}`, "payload.id: want 1 to 64 bytes"},
		{"notice.show", `{"id":1,"pattern":"dots"}`, "payload.pattern: want one of solid, "},
		{"notice.show", `{"id":1,"color":"#12"}`, `payload.color: want "#rrggbb", or one of red, `},
		{"notice.show", `{"id":1,"progress":"half"}`, "payload.progress: want a number, got a string"},
		{"notice.show", `{"id":1,"priority":1e6}`, "payload.priority: want a number from -1000 to 1000"},
		{"button.pressed", `{"gesture":"quadruple"}`, "payload.gesture: want one of single, double, triple, long"},
	} {
		_, err := decode(lineWith(c[0], c[1]))
		assert.ErrorContains(t, err, c[2])
	}
}
