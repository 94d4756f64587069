package login_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/rtm/login"
	"agentd/test/testbed"
)

func (r *rig) serveTokens(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	r.cfg.TokenFile, r.cfg.TokenURL = "", server.URL+"/rtm/{user_id}?channel={channel}&key="+secretMark
}

func TestTokenURL(t *testing.T) {
	for _, answer := range []string{"%s\r\n", `{"rtcToken":"other","rtmToken":"%s"}`, `{"token":"%s"}`, `{"code":0,"data":{"token":"%s"}}`} {
		r := newRig(t, testbed.AgoraNative)
		r.cfg.UserID, r.cfg.Channel = "a b?", "c+d&e#"
		r.serveTokens(func(w http.ResponseWriter, request *http.Request) {
			assert.Equal(t, "/rtm/a b?", request.URL.Path)
			assert.Equal(t, "c+d&e#", request.URL.Query().Get("channel"))
			fmt.Fprintf(w, answer, secretMark)
		})
		r.start()
		assert.Equal(t, secretMark, r.awaitLink().Token)
	}
}

func TestTokenURLFaultsQuoteNoSecret(t *testing.T) {
	for says, handler := range map[string]http.HandlerFunc{
		"403 Forbidden": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secretMark, http.StatusForbidden) },
		"not a token":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"rtcToken":"%s"}`, secretMark) },
		"hung up":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"broke the protocol": func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				fmt.Fprintln(conn, secretMark)
				conn.Close()
			}
		},
	} {
		r := newRig(t, testbed.AgoraNative)
		r.serveTokens(handler)
		_, err := login.Check(t.Context(), r.cfg)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), secretMark)
	}
}

func TestRenewalKeepsTheLink(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AgoraNative)
	var fetches atomic.Int32
	r.serveTokens(func(w http.ResponseWriter, _ *http.Request) {
		switch fetches.Add(1) {
		case 1:
			fmt.Fprint(w, testbed.AgoraToken(t, time.Now(), 3*time.Second))
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			fmt.Fprint(w, secretMark)
		default:
			t.Error("the renewal fetched its token twice")
		}
	})
	r.start()
	old := r.awaitLink()
	r.expect("clear")
	assert.Equal(t, secretMark, r.awaitLink().Token)
	assert.True(t, old.AwaitExit())
	assert.Empty(t, r.host.Board.Problems())
}

func TestRenewalWaitsForTheTurnToEnd(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AgoraNative)
	r.start()
	conn := r.awaitLink()
	conn.Publish(flag("listening", true))
	r.expect("+listening")
	require.NoError(t, r.Join(login.Session{Token: secretMark + "-2"}))
	assert.Never(t, func() bool { return len(r.pending()) > 0 }, 3*time.Second, 50*time.Millisecond)

	conn.Publish(flag("listening", false))
	r.expect("-listening", "clear")
	assert.Equal(t, secretMark+"-2", r.awaitLink().Token)
}

func TestExpiringTokenIsReportedAndKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AgoraNative)
	r.setToken(testbed.AgoraToken(t, time.Now(), time.Minute))
	r.start()
	r.awaitLink()
	require.NoError(t, r.Join(login.Session{})) // looks at the file now
	r.awaitProblem("token_expiring")
	assert.Empty(t, r.pending())
	assert.Equal(t, 1, r.agora.Attempts())
}

func TestCheckNeverLogsIn(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	check := func(cfg login.Config) string {
		summary, err := login.Check(t.Context(), cfg)
		if err != nil {
			return health.AsProblem(err).Code
		}
		return summary
	}
	assert.Equal(t, "RTSA Lite 1.10.1-stand-in loads; a token is at hand", check(r.cfg))
	r.setToken(testbed.AgoraToken(t, time.Now(), 90*time.Minute))
	assert.Contains(t, check(r.cfg), "the token is good for 1h")
	r.setToken(testbed.AgoraToken(t, time.Now().Add(-2*time.Hour), time.Hour))
	assert.Equal(t, "token_expired", check(r.cfg))
	assert.Contains(t, check(login.Config{Library: r.cfg.Library}), "waits for rtm.join")
	assert.Contains(t, check(login.Config{Library: r.cfg.Library, Channel: "c"}), "no token is set")
	assert.Equal(t, "library_too_old", check(login.Config{Library: r.agora.OldLibrary()}))
	assert.Contains(t, check(login.Config{AgentID: "7"}), "no login")
	assert.Zero(t, r.agora.Attempts())
}

func TestRenewalComesBeforeExpiry(t *testing.T) {
	const m, h = time.Minute, time.Hour
	now := time.Unix(1_800_000_000, 0)
	for name, test := range map[string]struct {
		token       string
		quiet, busy time.Duration
	}{
		"a day":        {testbed.AgoraToken(t, now, 24*h), h, 24*h - m},
		"ten minutes":  {testbed.AgoraToken(t, now, 10*m), 5 * m, 9 * m},
		"partly used":  {testbed.AgoraToken(t, now.Add(-50*m), h), 5 * m, 9 * m},
		"clock behind": {testbed.AgoraToken(t, now.AddDate(1, 0, 0), 10*m), 5 * m, 9 * m},
		"clock ahead":  {testbed.AgoraToken(t, now.AddDate(-1, 0, 0), 10*m), 5 * m, 9 * m},
		"unreadable":   {"007abcd", 30 * m, 59 * m},
	} {
		quiet, busy := login.RenewalTimes(now, test.token)
		assert.Equal(t, []time.Duration{test.quiet, test.busy}, []time.Duration{quiet, busy}, name)
	}
}

func FuzzToken(f *testing.F) {
	f.Add(testbed.AgoraToken(f, time.Now(), time.Hour))
	f.Fuzz(func(t *testing.T, token string) {
		quiet, busy := login.RenewalTimes(time.Now(), token)
		require.True(t, time.Second <= quiet && quiet <= time.Hour && quiet <= busy, "%s, %s", quiet, busy)
	})
}
