package testbed

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
)

// LVAEvent encodes an event as linux-voice-assistant does. It is a name, and then any data after a space:
//
//	LVAEvent(`muted {"muted":true}`)
func LVAEvent(event string) string {
	name, data, _ := strings.Cut(event, " ")
	if data == "" {
		return fmt.Sprintf(`{"event": %q}`, name)
	}
	return fmt.Sprintf(`{"event": %q, "data": %s}`, name, data)
}

// LVASnapshot is the event that greets each client.
func LVASnapshot(haConnected, muted bool) string {
	return fmt.Sprintf(`snapshot {"muted": %t, "volume": 1.0, "ha_connected": %t, "last_stt_text": "old question", "last_tts_text": null}`, muted, haConnected)
}

// LVACommands encodes commands as agentd does.
func LVACommands(names ...string) (commands []string) {
	for _, name := range names {
		commands = append(commands, fmt.Sprintf(`{"command":%q}`, name))
	}
	return commands
}

// LVA is a stand-in for the peripheral API of linux-voice-assistant.
type LVA struct {
	// URL is for sources.lva.url.
	URL string
	t   testing.TB

	mu       sync.Mutex
	greeting []string
	down     bool
	clients  []*websocket.Conn
	commands []string
}

// StartLVA serves on a loopback port until the test ends. Home Assistant is connected, and the microphone is not muted.
func StartLVA(t testing.TB) *LVA {
	t.Helper()
	l := &LVA{t: t, greeting: []string{LVASnapshot(true, false)}}
	server := httptest.NewServer(http.HandlerFunc(l.serve))
	l.URL = "ws://" + server.Listener.Addr().String()
	t.Cleanup(func() {
		l.Stop()
		server.Close()
	})
	return l
}

func (l *LVA) serve(w http.ResponseWriter, r *http.Request) {
	conn := l.admit(w, r)
	if conn == nil {
		panic(http.ErrAbortHandler) // closes the connection unanswered
	}
	for {
		_, command, err := conn.Read(context.Background())
		l.mu.Lock()
		if err != nil {
			l.clients = slices.DeleteFunc(l.clients, func(c *websocket.Conn) bool { return c == conn })
			l.mu.Unlock()
			_ = conn.CloseNow()
			return
		}
		l.commands = append(l.commands, string(command))
		l.mu.Unlock()
	}
}

func (l *LVA) admit(w http.ResponseWriter, r *http.Request) *websocket.Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		return nil
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil
	}
	l.clients = append(l.clients, conn)
	for _, event := range l.greeting {
		lvaWrite(conn, LVAEvent(event))
	}
	return conn
}

// lvaWrite passes over a client that has gone, as the real server does.
func lvaWrite(conn *websocket.Conn, text string) {
	_ = conn.Write(context.Background(), websocket.MessageText, []byte(text))
}

// Greet sets what each new client gets: a snapshot, and perhaps the replay of the last state.
func (l *LVA) Greet(events ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.greeting = slices.Clone(events)
}

// Send waits for a client, and broadcasts events, each as LVAEvent takes it.
// A disconnected or a zeroconf is Home Assistant's own, so later snapshots agree with it.
func (l *LVA) Send(events ...string) {
	l.t.Helper()
	for _, event := range events {
		switch name, data, _ := strings.Cut(event, " "); {
		case name == "disconnected":
			l.setConnected(false)
		case name == "zeroconf" && strings.Contains(data, `"connected"`):
			l.setConnected(true)
		}
		l.SendRaw(LVAEvent(event))
	}
}

// DropOtherClient is a second client leaving, or Home Assistant's old socket dying after it has reconnected.
// The assistant says disconnected, and its snapshots do not change.
func (l *LVA) DropOtherClient() {
	l.t.Helper()
	l.SendRaw(LVAEvent("disconnected"))
}

func (l *LVA) setConnected(connected bool) {
	const field = `"ha_connected": %t`
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, event := range l.greeting {
		l.greeting[i] = strings.Replace(event, fmt.Sprintf(field, !connected), fmt.Sprintf(field, connected), 1)
	}
}

// SendRaw waits for a client, and broadcasts one message as it is.
func (l *LVA) SendRaw(text string) {
	l.t.Helper()
	Until(l.t, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, conn := range l.clients {
			lvaWrite(conn, text)
		}
		return len(l.clients) > 0
	}, func() string { return "for a client of the peripheral API" })
}

// HasClient reports whether Send would not have to wait.
func (l *LVA) HasClient() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.clients) > 0
}

// AwaitCommands returns every command so far, once there are at least count.
func (l *LVA) AwaitCommands(count int) (commands []string) {
	l.t.Helper()
	Until(l.t, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		commands = slices.Clone(l.commands)
		return len(commands) >= count
	}, func() string { return fmt.Sprintf("for %d commands after %v", count, commands) })
	return commands
}

// Stop drops every client, and turns new ones away until Resume.
func (l *LVA) Stop() {
	l.mu.Lock()
	clients := l.clients
	l.clients, l.down = nil, true
	l.mu.Unlock()
	for _, conn := range clients {
		_ = conn.CloseNow()
	}
}

// Resume takes clients again.
func (l *LVA) Resume() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = false
}
