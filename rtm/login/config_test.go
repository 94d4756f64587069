package login_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/rtm/login"
	"agentd/source"
	"agentd/test/testbed"
)

func TestValidate(t *testing.T) {
	for _, cfg := range []login.Config{{}, {AgentID: "7"}} {
		require.NoError(t, cfg.Validate())
		assert.False(t, cfg.LogsIn())
	}
	cfg := login.Config{Library: "lib.so", AppID: "a", TokenURL: "https://example.com/{user_id}"}
	require.NoError(t, cfg.Validate())
	assert.True(t, cfg.LogsIn())

	for want, cfg := range map[string]login.Config{
		"library: missing":      {AppID: "a"},
		"app_id: missing":       {Library: "l"},
		"app_id: not":           {Library: "l", AppID: "a\nb"},
		"user_id: missing":      {Library: "l", AppID: "a", Channel: "c"},
		"user_id: not":          {Library: "l", AppID: "a", UserID: strings.Repeat("u", 64)},
		"user_id: the same":     {Library: "l", AppID: "a", UserID: "7", AgentID: "7"},
		"channel: not":          {Library: "l", AppID: "a", UserID: "u", Channel: "küche"},
		"agent_id: not":         {AgentID: "a\nb"},
		"token_url: token_file": {Library: "l", AppID: "a", TokenFile: "f", TokenURL: "http://example.com"},
		"token_url: not":        {Library: "l", AppID: "a", TokenURL: "example.com/token"},
	} {
		assert.ErrorContains(t, cfg.Validate(), want)
	}
	for _, address := range []string{
		"https://{channel}.example.com/", "https://example.com{channel}", "https://example.com:{channel}/",
		"https://{user_id}@example.com/", "{channel}://example.com/", "https://[::1%25{channel}]/",
	} {
		cfg := login.Config{Library: "l", AppID: "a", TokenURL: address}
		assert.ErrorContains(t, cfg.Validate(), "token_url: not", "a name must not choose the server: %s", address)
	}
}

func TestAPlaceholderAppIDFailsOnlyTheLogin(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.cfg.AppID = "…"
	require.NoError(t, r.cfg.Validate())
	_, err := login.Check(t.Context(), r.cfg)
	require.ErrorContains(t, err, "not an App ID")
	r.start()
	assert.Contains(t, r.awaitProblem("bad_app_id").Message, "not an App ID")
}

func TestJoinRefusesABadSession(t *testing.T) {
	require.ErrorContains(t, login.New(login.Config{}, source.Host{}).Join(login.Session{Channel: "c"}), "sources.rtm.library")

	client := login.New(login.Config{Library: "l", AppID: "a"}, source.Host{})
	for want, session := range map[string]login.Session{
		"channel: missing": {UserID: "u"},
		"channel: not":     {UserID: "u", Channel: "a\x00b"},
		"user_id: missing": {Channel: "c"},
		"token: not":       {UserID: "u", Channel: "c", Token: strings.Repeat(secretMark, 1000)},
	} {
		err := client.Join(session)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), secretMark)
	}
	assert.Equal(t, protocol.LoginStatus{Phase: protocol.Waiting}, client.Status())
}
