package rtm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/rtm"
	"agentd/state"
)

func changed(user, states string) string {
	return fmt.Sprintf(`{"eventType":"REMOTE_STATE_CHANGED","publisher":%q,"stateChanged":{%s}}`, user, states)
}

func moved(kind, user string) string {
	return fmt.Sprintf(`{"eventType":"REMOTE_%s","publisher":%q}`, kind, user)
}

func snapshot(states string) string {
	return `{"eventType":"SNAPSHOT","publisher":"","snapshot":[{"userId":"me","states":{"state":"idle"}},{"userId":"7","states":{` + states + `}}]}`
}

var thinkingPresence = map[string]string{
	"web":          changed("7", `"thinking":"true"`),
	"booleans":     changed("7", `"thinking":true`),
	"web snapshot": snapshot(`"thinking":"true"`),
	"web interval": `{"eventType":"INTERVAL","interval":{"join":{"users":["8"]},"userStateList":[{"userId":"7","states":{"thinking":"true"}}]}}`,
	"android":      `{"eventType":"REMOTE_STATE_CHANGED","publisherId":"7","stateItems":{"thinking":"true"}}`,
	"python":       `{"type":6,"channel_name":"c","publisher":"7","state_items":[{"key":"thinking","value":"true"}]}`,
	"go":           `{"Type":6,"ChannelName":"c","Publisher":"7","StateItems":[{"Key":"thinking","Value":"true"}],"Snapshot":null}`,
	"go snapshot":  `{"Type":1,"ChannelName":"c","Snapshot":{"UserStateList":[{"UserId":"7","States":[{"Key":"thinking","Value":"true"}]}]}}`,
}

func TestPresenceOfEverySDK(t *testing.T) {
	for name, line := range thinkingPresence {
		var d rtm.Decoder
		message := mustDecode(t, &d, line)
		assert.Equal(t, "+thinking", brief(message.Inputs), name)
		assert.Contains(t, string(message.Echo()), `"publisher":"7","stateChanged":{"thinking":true}`, name)
		assert.Equal(t, "7", d.Agent(), name)
	}
}

func TestPresence(t *testing.T) {
	in := func(name string, turn int) string {
		return changed("7", fmt.Sprintf(`"state":%q,"turn_id":"%d"`, name, turn))
	}
	says := func(name state.State, on bool) string { return fromAgent(flag(name, on)) }
	const nobody = `{"eventType":"SNAPSHOT","snapshot":[]}`
	for name, steps := range map[string][]step{
		"aggregate, rising first": {
			{0, in("listening", 1), "+listening -speaking -thinking"},
			{1, in("thinking", 1), "+thinking -listening"},
			{1, in("thinking", 1), ""},
			{2, in("silent", 1), "-thinking"},
		},
		"an earlier turn is dropped, but not for ever": {
			{0, in("thinking", 9), "+thinking -speaking -listening"},
			{1, in("speaking", 8), ""},
			{20, in("speaking", 0), "+speaking -thinking"},
		},
		"flags rule over the aggregate": {
			{0, changed("7", `"state":"listening","listening":"true","speaking":"true"`), "+speaking +listening -thinking"},
			{0, in("thinking", 1), ""},
			{1, changed("7", `"speaking":"false"`), "-speaking"},
		},
		"no publisher": {
			{0, `{"eventType":"REMOTE_STATE_CHANGED","stateChanged":{"speaking":"true"}}`, "+speaking"},
		},
		"messages rule": {
			{0, says("speaking", true), "+speaking"},
			{0, changed("7", `"speaking":"true"`), ""},
			{1, says("speaking", false), "-speaking"},
			{1, changed("7", `"speaking":"true"`), ""},
			{2, says("listening", true), "+listening"},
			{2, snapshot(`"listening":"false","speaking":"true"`), ""},
			{600, changed("7", `"listening":"false","thinking":"true"`), ""},
			{600, changed("7", `"thinking":"false"`), ""},
		},
		"presence lowers a flag that no message mentions": {
			{0, snapshot(`"listening":"true"`), "+listening"},
			{1, says("thinking", true), "+thinking"},
			{1, changed("7", `"listening":"false","thinking":"false"`), "-listening"},
		},
		"presence fills in after a connect": {
			{0, says("thinking", true), "+thinking"},
			{1, "reset", ""},
			{1, changed("7", `"listening":"true"`), "+listening"},
			{2, says("listening", true), "+listening"},
			{60, snapshot(`"state":"idle"`), "-speaking -thinking -listening"},
		},
		"others are not the agent": {
			{0, changed("me", `"state":"away","mood":5`), ""},
			{0, moved("LEAVE", "me"), ""},
			{0, nobody, ""},
			{0, changed("7", `"listening":"true"`), "+listening"},
			{1, changed("me", `"listening":"false"`), ""},
			{600, changed("me", `"state":"idle"`), ""},
			{600, moved("TIMEOUT", "me"), ""},
		},
		"the agent leaves and comes back": {
			{0, says("listening", true), "+listening"},
			{1, moved("LEAVE", "7"), "-link"},
			{1, "reset", ""},
			{2, moved("JOIN", "me"), ""},
			{3, moved("JOIN", "7"), "+link"},
			{4, `{"eventType":"INTERVAL","interval":{"timeout":{"users":["me","7"]}}}`, "-link"},
			{5, changed("8", `"state":"idle","turn_id":"0"`), "+link -speaking -thinking -listening"},
			{60, nobody, "-link"},
		},
		"a new agent follows one that vanished": {
			{0, changed("7", `"listening":"true"`), "+listening"},
			{40, changed("8", `"state":"speaking","turn_id":"0"`), "+speaking -thinking -listening"},
			{300, moved("TIMEOUT", "7"), ""},
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, new(rtm.Decoder), steps) })
	}
}

func TestConfiguredAgentIsTheOnlyOne(t *testing.T) {
	play(t, &rtm.Decoder{AgentID: "8"}, []step{
		{0, changed("7", `"speaking":"true"`), ""},
		{0, snapshot(`"speaking":"true"`), ""},
		{0, moved("LEAVE", "7"), ""},
		{0, moved("LEAVE", "8"), "-link"},
		{60, changed("7", `"speaking":"true"`), ""},
	})
}
