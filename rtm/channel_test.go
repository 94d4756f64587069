package rtm_test

import (
	"slices"
	"testing"

	"agentd/rtm"
)

// inChannel puts a presence event in a channel.
func inChannel(channel, event string) string { return `{"channelName":"` + channel + `",` + event[1:] }

const emptySnapshot = `{"eventType":"SNAPSHOT","snapshot":[{"userId":"me","states":{}}]}`

func TestPresenceOfAnotherChannelIsIgnored(t *testing.T) {
	others := []string{
		inChannel("b", moved("LEAVE", "7")),
		inChannel("b", moved("TIMEOUT", "7")),
		inChannel("b", moved("JOIN", "7")),
		inChannel("b", changed("7", `"listening":"false","speaking":"true"`)),
		inChannel("b", changed("8", `"state":"speaking","turn_id":"0"`)),
		inChannel("b", `{"eventType":"INTERVAL","interval":{"leave":{"users":["7"]}}}`),
		inChannel("b", `{"eventType":"INTERVAL","interval":{"userStateList":[{"userId":"7","states":{"thinking":"true"}}]}}`),
		inChannel("C", emptySnapshot),
		`{"type":4,"channel_name":"b","publisher":"7"}`,
		`{"Type":1,"ChannelName":"b","Snapshot":{"UserStateList":[]}}`,
	}
	for name, start := range map[string]string{
		"by message":  fromAgent(flag("listening", true)),
		"by presence": inChannel("c", changed("7", `"listening":"true"`)),
	} {
		for _, agentID := range []string{"", "7"} {
			t.Run(name+agentID, func(t *testing.T) {
				for _, other := range others {
					play(t, &rtm.Decoder{AgentID: agentID}, []step{
						{0, start, "+listening"}, {1, other, ""}, {10, other, ""}, {120, other, ""},
						{121, inChannel("c", moved("LEAVE", "7")), "-link"},
					})
				}
			})
		}
	}
}

func TestTheConversationMovesToANewChannel(t *testing.T) {
	thinks := inChannel("b", changed("7", `"thinking":"true"`))
	for name, steps := range map[string][]step{
		"with a state message": {{1, inChannel("b", `{"publisher":"7","message":`+flag("thinking", true)+`}`), "+thinking"}},
		"after the link fell":  {{1, "reset", ""}, {1, inChannel("b", emptySnapshot), ""}, {2, thinks, "+thinking"}},
		"after the agent left": {
			{1, inChannel("c", moved("LEAVE", "7")), "-link"},
			{2, inChannel("lobby", changed("me", `"state":"idle"`)), ""},
			{2, inChannel("b", moved("JOIN", "7")), "+link"},
		},
		"at once, when idle and just subscribed": {
			{1, inChannel("c", changed("7", `"listening":"false"`)), "-listening"},
			{2, inChannel("b", emptySnapshot), ""},
			{3, thinks, "+thinking"},
		},
		"later, when idle": {
			{1, inChannel("b", emptySnapshot), ""},
			{1, inChannel("c", changed("7", `"listening":"false"`)), "-listening"},
			{30, thinks, ""},
			{31, thinks, "+thinking"},
		},
		"later, when just subscribed": {{1, inChannel("b", snapshot(`"speaking":"true"`)), ""}, {30, thinks, "clear +thinking"}},
		"in the end, with no sign":    {{179, thinks, ""}, {180, thinks, "clear +thinking"}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, new(rtm.Decoder), slices.Concat(
				[]step{{0, inChannel("c", changed("7", `"listening":"true"`)), "+listening"}},
				steps,
				[]step{{300, inChannel("c", moved("TIMEOUT", "7")), ""}, {300, inChannel("b", emptySnapshot), "-link"}},
			))
		})
	}
}

func TestOnlyASnapshotOfTheAgentsChannelShowsItGone(t *testing.T) {
	play(t, new(rtm.Decoder), []step{
		{0, `{"publisher":"7","message":` + flag("listening", true) + `}`, "+listening"},
		{10, inChannel("b", emptySnapshot), ""},
		{20, fromAgent(flag("listening", true)), "+listening"},
		{30, "reset", ""},
		{30, inChannel("b", emptySnapshot), ""},
		{30, inChannel("c", emptySnapshot), "-link"},
	})
}
