package login_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/rtm/login"
	"agentd/source"
	"agentd/test/testbed"
)

// idleClient never runs, so it fetches nothing.
func idleClient(cfg login.Config) *login.Client {
	cfg.Library, cfg.AppID = "l", "a"
	return login.New(cfg, source.Host{})
}

func TestTokenURLServesOnlyTheConfigsUser(t *testing.T) {
	for _, cfg := range []login.Config{
		{UserID: "leds", TokenURL: "https://example.com/{user_id}"},
		{UserID: "leds", TokenURL: "https://example.com/token"},
		{TokenURL: "https://example.com/?user={user_id}"},
	} {
		for _, user := range []string{"admin", "LEDS", "leds ", ".."} {
			require.ErrorContains(t, idleClient(cfg).Join(login.Session{Channel: "c", UserID: user, Token: " "}), "token: missing")
			require.NoError(t, idleClient(cfg).Join(login.Session{Channel: "c", UserID: user, Token: "its-own"}))
		}
	}
}

func TestAChannelCannotSteerTheTokenURL(t *testing.T) {
	client := idleClient(login.Config{UserID: "leds", TokenURL: "https://example.com/rtm/{channel}/token"})
	for _, channel := range []string{".", "..", "...", " ", ". ", "..;", "../admin", "a/b", `a\b`, "%2e%2E", "a%2Fb"} {
		require.ErrorContains(t, client.Join(login.Session{Channel: channel}), "channel: cannot go into", channel)
		require.NoError(t, client.Join(login.Session{Channel: channel, Token: "its-own"}), channel)
	}
	for _, channel := range []string{"room-42", "v1.2", "a b+c#d?e&user=f", "100%"} {
		require.NoError(t, client.Join(login.Session{Channel: channel, UserID: "leds"}), channel)
	}
}

func TestAJoinCannotLogInAsAnAgent(t *testing.T) {
	client := idleClient(login.Config{UserID: "leds", AgentID: "Configured"})
	require.NoError(t, client.Join(login.Session{Channel: "c", AgentID: "earlier"}))
	client.Leave()
	client.NoteAgent("forwarded")
	for _, user := range []string{"Configured", "CONFIGURED", " config ured ", "earlier", "forwarded", "Named"} {
		assert.ErrorContains(t, client.Join(login.Session{Channel: "c", UserID: user, AgentID: "named", Token: "t"}), "an agent's id", user)
	}
	require.NoError(t, client.Join(login.Session{Channel: "c", UserID: "u", AgentID: "leds"}))
	require.NoError(t, client.Join(login.Session{Channel: "c"}), "the config's user id cannot be locked out")
}

func TestAnAgentThatWasHeardIsNotForgotten(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.start()
	r.awaitLink().Publish(flag("listening", true))
	r.expect("+listening")
	for i := range 200 {
		require.NoError(t, r.Join(login.Session{AgentID: fmt.Sprint(i)}))
	}
	r.Leave()
	require.ErrorContains(t, r.Join(login.Session{UserID: testbed.AgoraAgent}), "an agent's id")
}

// countFetches serves tokens, and counts the requests.
func (r *rig) countFetches() *atomic.Int32 {
	fetches := new(atomic.Int32)
	r.serveTokens(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		fmt.Fprint(w, secretMark)
	})
	return fetches
}

func TestLoginsAndFetchesAreLimited(t *testing.T) {
	for name, again := range map[string]func(*rig, int) error{
		"new channels":     func(r *rig, i int) error { return r.Join(login.Session{Channel: fmt.Sprint("c", i)}) },
		"the same channel": func(r *rig, _ int) error { return r.Join(login.Session{}) },
		"leaving each time": func(r *rig, _ int) error {
			r.Leave()
			return r.Join(login.Session{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, testbed.AgoraNative)
			fetches := r.countFetches()
			r.start(func(c *login.Client) { c.LimitLogins(time.Hour) })
			r.awaitLink()
			joins := 0
			assert.Never(t, func() bool {
				joins++
				return again(r, joins) != nil || fetches.Load() > 5 || r.agora.Attempts() > 5
			}, time.Second, 50*time.Millisecond)
		})
	}
}

// Were each join to keep its place in the queue, the last would wait for minutes.
func TestJoinsThatWaitGiveWayToTheLatest(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AgoraNative)
	r.start(func(c *login.Client) { c.LimitLogins(2 * time.Second) })
	r.awaitLink()
	for i := range 200 {
		before := len(r.host.Messages())
		r.Leave()
		r.await(func() bool { return len(r.host.Messages()) > before })
		require.NoError(t, r.Join(login.Session{Channel: fmt.Sprint("c", i)}))
		time.Sleep(time.Millisecond) // lets the join start to wait
	}
	r.await(func() bool { return r.Status().Phase == protocol.Connected })
	assert.Equal(t, "c199", r.Status().Channel)
	assert.Zero(t, r.Status().Failures)
}
