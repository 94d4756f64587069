package testbed

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// WyomingFrame encodes an event as wyoming-satellite does. It is a type, and then any data after a space:
//
//	WyomingFrame(`audio-stop {"timestamp":3000}`)
func WyomingFrame(event string) string {
	eventType, data, _ := strings.Cut(event, " ")
	if data == "" {
		return fmt.Sprintf(`{"type": %q, "version": "1.5.4"}`+"\n", eventType)
	}
	return fmt.Sprintf(`{"type": %q, "version": "1.5.4", "data_length": %d}`+"\n%s", eventType, len(data), data)
}

// Wyoming is a stand-in for wyoming-satellite's connection to its --event-uri.
type Wyoming struct {
	net.Conn
	t testing.TB
}

// DialWyoming waits for a listener at the URI, and stays connected until the test ends, or Close.
func DialWyoming(t testing.TB, uri string) *Wyoming {
	t.Helper()
	network, address, _ := strings.Cut(uri, "://")
	w := &Wyoming{t: t}
	var err error
	Until(t, func() bool {
		w.Conn, err = net.Dial(network, address)
		return err == nil
	}, func() string { return fmt.Sprintf("for a listener: %v", err) })
	t.Cleanup(func() { w.Close() })
	return w
}

// Send writes events, each as WyomingFrame takes it.
func (w *Wyoming) Send(events ...string) {
	w.t.Helper()
	for _, event := range events {
		w.SendRaw(WyomingFrame(event))
	}
}

// SendRaw writes bytes as they are.
func (w *Wyoming) SendRaw(text string) {
	w.t.Helper()
	_, err := w.Write([]byte(text))
	require.NoError(w.t, err)
}
