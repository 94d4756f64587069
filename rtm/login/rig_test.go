package login_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"agentd/internal/health"
	"agentd/protocol"
	"agentd/rtm/login"
	"agentd/source"
	"agentd/state"
	"agentd/test/testbed"
)

// secretMark is in every token and key of these tests, none of which may show anywhere.
const secretMark = "s3cret"

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bridge")
	if err == nil {
		err = testbed.AgoraNative.BuildBridge(dir)
	}
	if err == nil {
		err = os.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	}
	if err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(dir)
		os.Exit(code)
	}))
}

// brief writes inputs as short words, such as "+speaking -listening clear".
func brief(inputs []state.Input) string {
	flags := map[state.Kind]string{
		state.SetListening: "listening", state.SetThinking: "thinking", state.SetSpeaking: "speaking", state.SetLink: "link",
	}
	others := map[state.Kind]string{state.Clear: "clear", state.ReleaseLink: "release"}
	var words []string
	for _, in := range inputs {
		switch name, isFlag := flags[in.Kind]; {
		case !isFlag:
			words = append(words, others[in.Kind])
		case in.On:
			words = append(words, "+"+name)
		default:
			words = append(words, "-"+name)
		}
	}
	return strings.Join(words, " ")
}

var flag = testbed.Flag

// rig is a Client with the real bridge and the stand-in library.
type rig struct {
	*login.Client
	t     *testing.T
	agora *testbed.Agora
	cfg   login.Config
	host  *testbed.SourceHost
	// taken counts the messages that next has returned.
	taken int
}

func newRig(t *testing.T, target testbed.AgoraTarget) *rig {
	r := &rig{t: t, agora: testbed.StartAgora(t, target)}
	r.cfg = login.Config{
		Library: r.agora.Library, AppID: testbed.AgoraAppID, UserID: "leds", Channel: "kitchen",
		TokenFile: writeFile(t, "\ufeff"+secretMark+"-1\r\n"),
	}
	return r
}

func writeFile(t *testing.T, content string) string { return testbed.WriteFile(t, "file", content) }

func (r *rig) setToken(token string) {
	require.NoError(r.t, os.Rename(writeFile(r.t, token), r.cfg.TokenFile))
}

func (r *rig) start(options ...func(*login.Client)) {
	r.host, r.Client = testbed.RunSource(r.t, func(host source.Host) *login.Client {
		client := login.New(r.cfg, host)
		client.RetryQuickly()
		for _, option := range options {
			option(client)
		}
		return client
	})
	r.t.Cleanup(func() {
		r.host.Stop()
		status, err := json.Marshal(r.Status())
		require.NoError(r.t, err)
		assert.NotContains(r.t, r.host.Log.String()+string(status), secretMark)
	})
}

// pending is the messages that next has not returned yet.
func (r *rig) pending() []protocol.Message { return r.host.Messages()[r.taken:] }

func (r *rig) next() protocol.Message {
	r.t.Helper()
	testbed.Until(r.t, func() bool { return len(r.pending()) > 0 },
		func() string { return fmt.Sprintf("for a message: %+v %+v", r.Status(), r.host.Board.Problems()) })
	message := r.pending()[0]
	r.taken++
	return message
}

// expect takes exactly these messages next.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	for _, inputs := range want {
		require.Equal(r.t, inputs, brief(r.next().Inputs))
	}
}

func (r *rig) awaitLink() *testbed.AgoraLogin {
	r.t.Helper()
	r.expect("+link")
	r.await(func() bool { return r.Status().Phase == protocol.Connected })
	return r.agora.AwaitLogin()
}

func (r *rig) await(done func() bool) {
	r.t.Helper()
	require.Eventually(r.t, done, testbed.Patience, 2*time.Millisecond)
}

func (r *rig) awaitProblem(code string) health.Problem {
	r.t.Helper()
	problem := r.host.AwaitProblem(code)
	assert.NotEmpty(r.t, problem.Fix)
	assert.NotRegexp(r.t, `\{\d\}`, problem.Error(), "a detail was not filled in")
	assert.NotContains(r.t, problem.Error(), secretMark)
	return problem
}
