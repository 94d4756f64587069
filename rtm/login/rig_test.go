package login_test

import (
	"context"
	"encoding/json"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"agentd/internal/health"
	"agentd/protocol"
	"agentd/rtm/login"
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

// brief writes inputs as short words, such as "+speaking -listening interrupt".
func brief(inputs []state.Input) string {
	flags := map[state.Kind]string{
		state.SetListening: "listening", state.SetThinking: "thinking", state.SetSpeaking: "speaking", state.SetLink: "link",
	}
	others := map[state.Kind]string{state.Clear: "clear", state.Interrupt: "interrupt", state.Error: "error"}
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
	t        *testing.T
	agora    *testbed.Agora
	cfg      login.Config
	board    *health.Board
	messages chan protocol.Message
}

func newRig(t *testing.T, target testbed.AgoraTarget) *rig {
	r := &rig{t: t, agora: testbed.StartAgora(t, target), messages: make(chan protocol.Message, 100)}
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
	var journal strings.Builder
	r.board = health.NewBoard(slog.New(slog.NewTextHandler(&journal, nil)))
	r.Client = login.New(r.cfg, false, r.board.Part("rtm"))
	r.RetryQuickly()
	for _, option := range options {
		option(r.Client)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		r.Run(ctx, func(message protocol.Message) {
			select {
			case r.messages <- message:
			case <-ctx.Done():
			}
		})
	})
	r.t.Cleanup(func() {
		cancel()
		running.Wait()
		status, err := json.Marshal(r.Status())
		require.NoError(r.t, err)
		assert.NotContains(r.t, journal.String()+string(status), secretMark)
	})
}

func (r *rig) next() protocol.Message {
	r.t.Helper()
	select {
	case message := <-r.messages:
		return message
	case <-time.After(testbed.Patience):
		require.FailNow(r.t, "no message came", "%+v %+v", r.Status(), r.board.Problems())
		return protocol.Message{}
	}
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

func (r *rig) awaitProblem(code string) (problem health.Problem) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		problems := r.board.Problems()
		require.Len(t, problems, 1)
		problem = problems[0]
		require.Equal(t, code, problem.Code, problem.Message)
	}, testbed.Patience, 2*time.Millisecond)
	assert.NotEmpty(r.t, problem.Fix)
	assert.NotContains(r.t, problem.Error(), secretMark)
	return problem
}
