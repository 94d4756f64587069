package parts

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/rtm/login"
	"agentd/source/lva"
	"agentd/source/wyoming"
	"agentd/state"
)

func TestOnlyWhatASourceTakesCanBeAskedFor(t *testing.T) {
	agora, filter := &login.Config{Library: "sdk.so"}, &login.Config{}
	for name, c := range map[string]struct {
		sources Sources
		want    []state.Action
	}{
		"an app on the socket":      {Sources{}, state.Actions()},
		"an app that relays Agora":  {Sources{RTM: filter}, state.Actions()},
		"Agora's login":             {Sources{RTM: agora}, []state.Action{state.AskInterrupt}},
		"wyoming-satellite":         {Sources{Wyoming: &wyoming.Config{}}, []state.Action{}},
		"wyoming-satellite and app": {Sources{Wyoming: &wyoming.Config{}, RTM: filter}, state.Actions()},
		"all three": {Sources{LVA: &lva.Config{}, Wyoming: &wyoming.Config{}, RTM: agora}, []state.Action{
			state.AskInterrupt, state.AskListen, state.AskMute, state.AskUnmute, state.AskTimerStop, state.AskVolumeUp, state.AskVolumeDown,
		}},
	} {
		cannot := func(action state.Action) bool { return !Config{Sources: c.sources}.Can(action) }
		assert.Equal(t, c.want, slices.DeleteFunc(state.Actions(), cannot), name)
	}
}
