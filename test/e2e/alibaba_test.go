package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

const alibabaListens = `{"type":1001,"data":{"state":1}}`

// alibabaExample is the code in that language in docs/alibaba.md.
func alibabaExample(t *testing.T, language string) string {
	page, err := os.ReadFile(filepath.Join(testbed.Root(), "docs/alibaba.md"))
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(page), "```"+language+"\n")
	require.True(t, found, language)
	code, _, _ := strings.Cut(rest, "```")
	return code
}

// Each line of stdin stands for one of the SDK's callbacks.
func TestAlibabaDocsEndTheConversation(t *testing.T) {
	python := "import agentd, sys\nAGENT_UID = 'robot'\n" + alibabaExample(t, "python") + `
for line in sys.stdin:
    verb, uid, text = (line.split() + ["", ""])[:3]
    if verb == "message": on_data_channel_message(uid, text)
    elif verb == "call": on_call_starting()
    elif verb == "mute": client.muted(uid == "on")
    elif verb == "hangup": on_call_ended()
    elif verb == "left": on_user_left(uid)
    else: print("unknown:", verb, flush=True)
`
	c := "#include <agentd.h>\n#define AGENT_UID \"robot\"\nstatic struct agentd *agentd;\n" + alibabaExample(t, "c") + `
		int main(void) {
			agentd = agentd_open(NULL);
			agentd_link(agentd, true);
			char line[256], verb[64], uid[64], text[128];
			while (fgets(line, sizeof line, stdin) && sscanf(line, "%63s %63s %127s", verb, uid, text) > 0) {
				if (!strcmp(verb, "message")) on_data_channel_message(uid, text);
				else if (!strcmp(verb, "call")) on_call_starting();
				else if (!strcmp(verb, "mute")) agentd_muted(agentd, !strcmp(uid, "on"));
				else if (!strcmp(verb, "hangup")) on_call_ended();
				else if (!strcmp(verb, "left")) on_user_left(uid);
				else dprintf(1, "unknown: %s\n", verb);
			}
		}`
	for language, program := range map[string][]string{
		"Python": {"python3", "-B", "-c", python},
		"C":      {testbed.CompileC(t, "cc", testbed.WriteFile(t, "app.c", c))},
	} {
		t.Run(language, func(t *testing.T) {
			d := testbed.StartDaemon(t, "")
			events := d.Watch()
			app := clientStart(t, program, "AGENTD_SOCKET="+d.Socket, "PYTHONPATH="+filepath.Join(testbed.Root(), "clients/python"))
			for _, end := range []string{"hangup", "left robot"} {
				app.do("call", "message robot "+alibabaListens)
				events.Await(state.ListeningStarted)
				app.do("left guest", `message guest {"type":1100}`, `message robot {"type":1000,"data":{"code":4005}}`)
				assert.Equal(t, state.Listening, events.Await(state.Failed).State, "another user ends nothing")
				app.do(end)
				assert.Equal(t, state.Idle, events.Await(state.ListeningEnded).State, end)
				// The mute shows that the lines before it have been taken.
				app.do("message robot "+alibabaListens, "mute on")
				assert.False(t, d.AwaitStatus(func(s protocol.Status) bool { return s.Muted }).Listening, "a state in flight at the %s", end)
				app.do("mute off")
				d.AwaitStatus(func(s protocol.Status) bool { return !s.Muted })
			}
		})
	}
}

func TestAlibabaHangUpOutlastsARestart(t *testing.T) {
	clients := filepath.Join(testbed.Root(), "clients")
	for language, program := range map[string][]string{
		"C":      {testbed.CompileC(t, "cc", clients+"/c/example.c")},
		"Python": {"python3", "-B", clients + "/python/example.py"},
	} {
		t.Run(language, func(t *testing.T) {
			d := testbed.StartDaemon(t, "")
			app := clientStart(t, program, "AGENTD_SOCKET="+d.Socket)
			for _, end := range []string{"end", `line {"type": 1100, "senderId": "me"}`} {
				app.do("link on", "line "+alibabaListens)
				d.AwaitState(state.Listening)
				app.do(end, "mute on")
				muted := func(s protocol.Status) bool { return s.Muted }
				assert.False(t, d.AwaitStatus(muted).Listening, end)
				d.Kill()
				d.Start()
				assert.False(t, d.AwaitStatus(muted).Listening, "%s, after a restart", end)
				app.do("mute off")
				d.AwaitState(state.Idle)
			}
		})
	}
}
