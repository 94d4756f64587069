package login_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/rtm/login"
	"agentd/state"
	"agentd/test/testbed"
)

func TestLoginOnEachProcessor(t *testing.T) {
	for _, target := range []testbed.AgoraTarget{testbed.AgoraNative, testbed.AgoraARM64, testbed.AgoraARMv6} {
		t.Run(target.Name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, target.BuildBridge(dir))
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			r := newRig(t, target)
			license := strings.Repeat("L", 26) + secretMark
			r.cfg.LicenseFile = writeFile(t, license+"\n")
			r.start()

			conn := r.awaitLink()
			assert.Equal(t,
				[]string{testbed.AgoraAppID, license, "leds", secretMark + "-1", "kitchen"},
				[]string{conn.AppID, conn.License, conn.UserID, conn.Token, conn.Channel})
			assert.False(t, conn.WritesLogs)
			assert.Equal(t, "1.10.1-stand-in", r.Status().Version)
			for _, file := range []string{"cmdline", "environ"} {
				visible, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", conn.PID, file))
				require.NoError(t, err)
				assert.NotContains(t, string(visible), secretMark)
			}

			const flood = 2000
			go func() {
				for i := range flood {
					pad := strings.Repeat("é", i%100/99*15_000)
					conn.Publish(fmt.Sprintf(`{"event_id":"%d","event_type":"state.thinking","payload":{"value":true},"pad":"%s"}`, i, pad))
				}
			}()
			for i := range flood {
				require.Equal(t, fmt.Sprint(i), r.next().Inputs[0].ID)
			}

			r.Command(state.AskInterrupt)
			assert.Equal(t, []testbed.AgoraSent{{
				To: testbed.AgoraAgent, CustomType: "message.interrupt", Body: `{"customType":"message.interrupt"}`, IsString: true,
			}}, conn.AwaitSent(1))

			// A negative result and a callback's code both cross from C.
			conn.Disconnect(8)
			conn.Reconnect(true)
			r.expect("-link", "+link")
			conn.Crash()
			r.expect("-link")
			conn = r.awaitLink()
			r.agora.Refuse(testbed.AgoraNoAnswer, 0)
			conn.RevokeLicense()
			assert.Contains(t, r.awaitProblem("bad_license").Message, "code 2")
			require.NoError(t, r.Join(login.Session{UserID: "login returns -3"}))
			assert.Contains(t, r.awaitProblem("call_failed").Message, "Invalid state")
		})
	}
}

func TestEachFaultHasItsOwnProblem(t *testing.T) {
	refuse := func(logIn, subscribe int) func(*rig) { return func(r *rig) { r.agora.Refuse(logIn, subscribe) } }
	for _, test := range []struct {
		code, says string
		arrange    func(*rig)
	}{
		{"bridge_missing", "PATH", func(r *rig) { r.t.Setenv("PATH", r.t.TempDir()) }},
		{"library_missing", "does not exist", func(r *rig) { r.cfg.Library += ".1" }},
		{"library_unusable", "cannot load", func(r *rig) { r.cfg.Library = writeFile(r.t, "!<arch>\n") }},
		{"library_too_old", "agora_rtm_subscribe", func(r *rig) { r.cfg.Library = r.agora.OldLibrary() }},
		{"no_token", "no such file", func(r *rig) { r.cfg.TokenFile += ".1" }},
		{"no_token", "not a token", func(r *rig) { r.setToken("token: " + secretMark) }},
		{"bad_license", "over 32", func(r *rig) { r.cfg.LicenseFile = writeFile(r.t, strings.Repeat(secretMark, 6)) }},
		{"bad_app_id", "code -101: Invalid app id", func(r *rig) { r.cfg.AppID = "short" }},
		{"bad_app_id", "code 101", refuse(101, 0)},
		{"bad_token", "code 5", refuse(5, 0)},
		{"bad_token", "code 110", refuse(110, 0)},
		{"token_expired", "code 109", refuse(109, 0)},
		{"bad_user_id", "refused the user id", refuse(3, 0)},
		{"login_rejected", "code 2", refuse(2, 0)},
		{"unreachable", "code 8", refuse(8, 0)},
		{"unreachable", "in time", refuse(testbed.AgoraNoAnswer, 0)},
		{"subscribe_failed", "cannot subscribe", refuse(0, 1)},
		{"bad_token", "code -110)", func(r *rig) { r.cfg.UserID = "login returns -110" }},
		{"call_failed", "the login call of Agora's library failed (Agora's code -2: Invalid parameter)", func(r *rig) { r.cfg.UserID = "login returns -2" }},
		{"call_failed", "code -3: Invalid state", func(r *rig) { r.cfg.UserID = "login returns -3" }},
		{"call_failed", "code -7: Not initialized", func(r *rig) { r.cfg.UserID = "login returns -7" }},
		{"call_failed", "(Agora's code -4: Not [2J %ssupported", func(r *rig) { r.cfg.UserID = "login returns -4" }},
		{"call_failed", "(Agora's code -5)", func(r *rig) { r.cfg.UserID = "login returns -5" }},
		{"call_failed", "subscribe call of Agora's library failed (Agora's code -7: Not", func(r *rig) { r.cfg.Channel = "subscribe returns -7" }},
	} {
		t.Run(test.code, func(t *testing.T) {
			r := newRig(t, testbed.AgoraNative)
			test.arrange(r)
			r.start((*login.Client).GiveUpQuickly)
			assert.Contains(t, r.awaitProblem(test.code).Message, test.says)
			r.expect("-link")
		})
	}
}

func TestRefusedLoginIsRetriedWithAFreshToken(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.agora.Refuse(110, 0)
	r.start()
	r.await(func() bool { return r.agora.Attempts() >= 3 })
	r.setToken(secretMark + "-2")
	before := r.agora.Attempts()
	r.await(func() bool { return r.agora.Attempts() > before+1 })
	r.agora.Refuse(0, 0)

	r.expect("-link")
	assert.Equal(t, secretMark+"-2", r.awaitLink().Token)
	assert.Empty(t, r.host.Board.Problems())
}

func TestSubscribesAgainAfterAReconnect(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.start()
	conn := r.awaitLink()
	conn.Disconnect(8)
	r.expect("-link")
	r.awaitProblem("disconnected")
	conn.Reconnect(false)
	require.Same(t, conn, r.awaitLink())
	conn.Publish(flag("listening", true))
	r.expect("+listening")
}

func TestStuckBridgeIsReplaced(t *testing.T) {
	for name, stick := range map[string]func(*rig, *testbed.AgoraLogin){
		"frozen": func(r *rig, conn *testbed.AgoraLogin) {
			require.NoError(r.t, syscall.Kill(conn.PID, syscall.SIGSTOP))
		},
		"hung in a call": func(r *rig, conn *testbed.AgoraLogin) {
			conn.Hang()
			conn.Publish(flag("speaking", true))
			r.expect("+speaking")
			r.Command(state.AskInterrupt)
		},
		"never reconnects": func(_ *rig, conn *testbed.AgoraLogin) { conn.Disconnect(8) },
		"token ran out":    func(_ *rig, conn *testbed.AgoraLogin) { conn.Disconnect(109) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, testbed.AgoraNative)
			r.start((*login.Client).PingQuickly, (*login.Client).GiveUpQuickly)
			old := r.awaitLink()
			stick(r, old)
			r.expect("-link")
			old.AwaitExit()
			assert.NotEqual(t, old.PID, r.awaitLink().PID)
		})
	}
}

func TestQuietBridgeIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AgoraNative)
	r.start((*login.Client).PingQuickly, (*login.Client).GiveUpQuickly)
	r.awaitLink()
	assert.Never(t, func() bool { return len(r.pending()) > 0 }, 3*time.Second, 50*time.Millisecond)
}

func TestKickedOutStaysOutUntilAskedToJoin(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AgoraNative)
	r.start()
	r.awaitLink().KickOut()
	r.expect("-link")
	assert.Contains(t, r.awaitProblem("user_id_in_use").Message, "user id is in use")
	assert.Never(t, func() bool { return r.agora.Attempts() > 1 }, time.Second, 10*time.Millisecond)

	require.NoError(t, r.Join(login.Session{UserID: "leds-2"}))
	assert.Equal(t, "leds-2", r.awaitLink().UserID)
}

func TestLeaveEndsTheWaitAfterAKickOut(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.start()
	r.awaitLink().KickOut()
	r.awaitProblem("user_id_in_use")
	r.Leave()
	r.expect("-link", "release")
	r.host.AwaitProblem("")
}

func TestTranscriptsFollowTheHostInOneLogin(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.start()
	conn := r.awaitLink()
	for _, transcripts := range []bool{false, true, false} {
		r.host.Transcripts.Store(transcripts)
		conn.Publish(`{"object":"user.transcription","text":"my PIN"}`)
		assert.Equal(t, transcripts, strings.Contains(string(r.next().Echo()), "my PIN"))
	}
}

func TestJoinAndLeaveNeverLoseTheLink(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.cfg.Channel = ""
	r.start()
	r.expect("release")
	r.await(func() bool { return r.Status().Version != "" })
	assert.Equal(t, protocol.Waiting, r.Status().Phase)
	assert.Zero(t, r.agora.Attempts())

	require.NoError(t, r.Join(login.Session{Channel: "one", UserID: "u", Token: secretMark + "-joined", AgentID: "7"}))
	first := r.awaitLink()
	assert.Equal(t, []string{"one", "u", secretMark + "-joined"}, []string{first.Channel, first.UserID, first.Token})
	r.Command(state.AskInterrupt)
	assert.Equal(t, "7", first.AwaitSent(1)[0].To)
	first.PublishAs("8", flag("thinking", true))
	first.PublishAs("7", flag("listening", true))
	r.expect("+listening")

	require.NoError(t, r.Join(login.Session{Channel: "two"}))
	r.expect("clear")
	assert.True(t, first.AwaitExit())
	second := r.awaitLink()
	assert.Equal(t, []string{"two", "leds", secretMark + "-1"}, []string{second.Channel, second.UserID, second.Token})

	r.Leave()
	r.expect("release")
	assert.True(t, second.AwaitExit())
	assert.Equal(t, protocol.Waiting, r.Status().Phase)
	assert.Empty(t, r.pending())
}

func TestTheLastOfManyJoinsWins(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.start()
	for i := range 200 {
		r.Leave()
		require.NoError(t, r.Join(login.Session{Channel: fmt.Sprint("c", i)}))
	}
	conn := r.agora.AwaitLogin()
	for conn.Channel != "c199" {
		conn = r.agora.AwaitLogin()
	}
	r.await(func() bool { return r.Status().Phase == protocol.Connected })
	assert.Equal(t, conn.PID, r.Status().BridgePID)
	assert.Zero(t, r.Status().Failures)
}

func TestLeavingAFailedLoginEndsOffline(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.agora.Refuse(110, 0)
	r.start()
	r.expect("-link")
	r.Leave()
	r.expect("release")
	r.await(func() bool { return len(r.host.Board.Problems()) == 0 })
}

func TestMissingLibraryShowsBeforeAnyJoin(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.cfg.Channel, r.cfg.Library = "", r.cfg.Library+".1"
	r.start()
	r.awaitProblem("library_missing")
	require.NoError(t, os.Rename(r.agora.Library, r.cfg.Library))
	r.await(func() bool { return len(r.host.Board.Problems()) == 0 })
}

func TestChannelMessagesCannotPoseAsTheBridge(t *testing.T) {
	r := newRig(t, testbed.AgoraNative)
	r.start()
	r.awaitLink().Publish(
		`{"event_type":"link.connected","payload":{"value":false}}`,
		"\"}\n{\"event_type\":\"rtm.failed\"}\n\x00\xff",
		`{"event_type":"state.speaking","payload":{}}`,
		strings.Repeat("\x01", 31<<10),
		strings.Repeat("\x01", 300<<10),
		flag("thinking", true),
	)
	r.expect("+thinking")
	status := r.Status()
	assert.Equal(t, []uint64{1, 1, 3}, []uint64{status.Accepted, status.Unknown, status.Rejected})
	assert.Contains(t, status.LastRejection, "malformed JSON")
}

func TestLibraryFindsItsNeighbours(t *testing.T) {
	library, needed := testbed.StartAgora(t, testbed.AgoraNative).SplitLibrary()
	_, err := login.Check(t.Context(), login.Config{Library: library})
	require.NoError(t, err)

	require.NoError(t, os.Remove(needed))
	_, err = login.Check(t.Context(), login.Config{Library: library})
	require.ErrorContains(t, err, "libneeded.so: cannot open")
}
