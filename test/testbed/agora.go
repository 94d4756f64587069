package testbed

import (
	"bufio"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// AgoraAppID is an app id that the stand-in accepts.
	AgoraAppID = "0123456789abcdef0123456789abcdef"
	// AgoraAgent is the user id that AgoraLogin.Publish publishes under.
	AgoraAgent = "agent-1"
)

// Agora is a stand-in for Agora's native library, and the service behind it.
//
//	agora := testbed.StartAgora(t, testbed.AgoraNative)
//	daemon := testbed.StartDaemon(t, agora.Config("channel: kitchen"))
//	login := agora.AwaitLogin()
//	login.Publish(`{"event_type":"state.thinking","payload":{"value":true}}`)
//	login.Crash()
//	login = agora.AwaitLogin()
type Agora struct {
	// Library is the path for sources.rtm.library.
	Library string

	t        testing.TB
	target   AgoraTarget
	dir      string
	listener net.Listener

	mu            sync.Mutex
	loginCode     int
	subscribeCode int
	attempts      int
	subscribed    []*AgoraLogin // those that AwaitLogin has not returned yet
}

// AgoraNoAnswer is the code for Refuse that leaves logins unanswered.
const AgoraNoAnswer = -1

// StartAgora builds the library, and serves it until the test ends. It takes any token.
func StartAgora(t testing.TB, target AgoraTarget) *Agora {
	t.Helper()
	dir := ShortDir(t)
	listener, err := net.Listen("unix", filepath.Join(dir, "cloud"))
	require.NoError(t, err)
	a := &Agora{t: t, target: target, dir: dir, listener: listener}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	a.Library = a.compile("libagora-rtc-sdk.so")
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			// This ends with the bridge's process.
			go (&AgoraLogin{agora: a, conn: conn, gone: make(chan struct{})}).serve()
		}
	})
	return a
}

// Config is a sources section that logs in here as "leds", with any more keys of sources.rtm.
func (a *Agora) Config(keys ...string) string {
	keys = append([]string{"library: " + a.Library, "app_id: " + AgoraAppID, "user_id: leds"}, keys...)
	return "sources:\n  rtm:\n    " + strings.Join(keys, "\n    ") + "\n"
}

// Refuse answers logins and subscriptions from now on with Agora's error codes. Zero accepts.
func (a *Agora) Refuse(loginCode, subscribeCode int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.loginCode, a.subscribeCode = loginCode, subscribeCode
}

// Attempts counts the logins that were asked for.
func (a *Agora) Attempts() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.attempts
}

// AwaitLogin returns the login that made the next subscription.
func (a *Agora) AwaitLogin() (login *AgoraLogin) {
	a.t.Helper()
	a.await("a subscription", func() bool {
		if len(a.subscribed) > 0 {
			login, a.subscribed = a.subscribed[0], a.subscribed[1:]
		}
		return login != nil
	})
	return login
}

func (a *Agora) await(what string, done func() bool) {
	a.t.Helper()
	Until(a.t, func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return done()
	}, func() string { return "at Agora's stand-in, for " + what })
}

// AgoraLogin is one process that has loaded the library. What is told to one that has ended is lost.
type AgoraLogin struct {
	// PID is the process, for a test to freeze or kill.
	PID                                    int
	AppID, License, UserID, Token, Channel string
	// WritesLogs is true unless the process turned the library's log files off.
	WritesLogs bool

	agora     *Agora
	conn      net.Conn
	gone      chan struct{}
	sent      []AgoraSent
	loggedOut bool
}

// AgoraSent is a message from the process to one user.
type AgoraSent struct {
	To, CustomType, Body string
	IsString             bool
}

func (l *AgoraLogin) serve() {
	defer close(l.gone)
	defer l.conn.Close()
	for scanner := bufio.NewScanner(l.conn); scanner.Scan(); {
		l.take(strings.Split(scanner.Text(), "\t"))
	}
}

func (l *AgoraLogin) take(call []string) {
	a := l.agora
	a.mu.Lock()
	defer a.mu.Unlock()
	switch call[0] {
	case "init":
		l.PID, _ = strconv.Atoi(call[1])
		l.AppID, l.WritesLogs, l.License = call[2], call[3] != "quiet", call[4]
	case "login":
		l.UserID, l.Token = call[1], call[2]
		a.attempts++
		if a.loginCode != AgoraNoAnswer {
			l.tell("event 0 %d\n", a.loginCode)
		}
	case "subscribe":
		if l.Channel == "" {
			l.Channel = call[1]
		}
		l.tell("subscribed %d\n", a.subscribeCode)
		if a.subscribeCode == 0 {
			a.subscribed = append(a.subscribed, l)
		}
	case "send":
		l.sent = append(l.sent, AgoraSent{To: call[1], IsString: call[3] == "1", CustomType: call[4], Body: call[5]})
		l.tell("sent %s 1 %s\n", call[2], call[1])
	case "logout":
		l.loggedOut = true
	}
}

func (l *AgoraLogin) tell(format string, args ...any) { fmt.Fprintf(l.conn, format, args...) }

// Publish delivers the agent's messages on the channel.
func (l *AgoraLogin) Publish(messages ...string) { l.PublishAs(AgoraAgent, messages...) }

// PublishAs delivers any user's messages on the channel. It waits while a frozen process's buffer is full.
func (l *AgoraLogin) PublishAs(publisher string, messages ...string) {
	for _, message := range messages {
		l.tell("message %d 0 %s\n%s", len(message), publisher, message)
	}
}

// KickOut is another client logging in with the same user id.
func (l *AgoraLogin) KickOut() { l.tell("event 1 0\n") }

// Disconnect loses the connection, with one of Agora's error codes.
func (l *AgoraLogin) Disconnect(code int) { l.tell("event 2 %d\n", code) }

// Reconnect is the library logging in again by itself, with its subscription or without.
func (l *AgoraLogin) Reconnect(stillSubscribed bool) {
	if !stillSubscribed {
		l.tell("unsubscribe\n")
	}
	l.tell("event 0 0\n")
}

// RevokeLicense fails the device's licence check.
func (l *AgoraLogin) RevokeLicense() { l.tell("license 2\n") }

// Crash makes a segmentation fault on the library's thread.
func (l *AgoraLogin) Crash() { l.tell("crash\n") }

// Hang makes sending and logging out block for ever.
func (l *AgoraLogin) Hang() { l.tell("hang\n") }

// AwaitSent returns all that the process has sent, once that is at least count messages.
func (l *AgoraLogin) AwaitSent(count int) (sent []AgoraSent) {
	l.agora.t.Helper()
	l.agora.await("a message to a user", func() bool {
		sent = slices.Clone(l.sent)
		return len(sent) >= count
	})
	return sent
}

// AwaitExit waits for the process to end, and reports whether it logged out first.
func (l *AgoraLogin) AwaitExit() (loggedOut bool) {
	l.agora.t.Helper()
	select {
	case <-l.gone:
	case <-time.After(Patience):
		require.FailNow(l.agora.t, "agentd-rtm is still running")
	}
	return l.loggedOut
}
