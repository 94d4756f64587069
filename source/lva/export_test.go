package lva

import (
	"context"
	"net"
	"net/http"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// Decoder is the pure decoder.
type Decoder struct{ decoder decoder }

func NewDecoder(transcripts bool) *Decoder {
	return &Decoder{decoder{transcripts: transcripts}}
}

func (d *Decoder) Decode(now time.Duration, text string) (protocol.Message, error) {
	return d.decoder.decode(now, text)
}

func (d *Decoder) Command(now time.Duration, action state.Action) (string, protocol.Message) {
	return d.decoder.command(now, action)
}

func (d *Decoder) FollowUp() state.Action                    { return d.decoder.followUp() }
func (d *Decoder) Deadline() time.Duration                   { return d.decoder.timers.all.Deadline() }
func (d *Decoder) Expire(now time.Duration) protocol.Message { return d.decoder.expire(now) }

// DialWith replaces the network, for tests in virtual time.
func (c *Client) DialWith(dial func() (net.Conn, error)) {
	c.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return dial() }
}
