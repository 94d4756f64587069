package lva

import (
	"context"
	"net"
	"net/http"
	"time"

	"agentd/protocol"
)

// The tests are outside the package, because testbed imports it through the daemon.

// LVADecoder is the pure decoder.
type LVADecoder struct{ decoder lvaDecoder }

func NewLVADecoder(transcripts bool) *LVADecoder {
	return &LVADecoder{lvaDecoder{transcripts: transcripts}}
}

func (d *LVADecoder) Decode(now time.Duration, text string) (protocol.Message, error) {
	return d.decoder.decode(now, text)
}

func (d *LVADecoder) StopRequested() { d.decoder.stopRequested() }

// DialWith replaces the network, for tests in virtual time.
func (l *LVA) DialWith(dial func() (net.Conn, error)) {
	l.client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return dial() }
}
