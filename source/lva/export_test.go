package lva

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// Decoder is the pure decoder.
type Decoder struct {
	decoder     decoder
	transcripts bool
}

func NewDecoder(transcripts bool) *Decoder { return &Decoder{transcripts: transcripts} }

// Decode takes a disconnected with the word "stale" for one that a fresh snapshot contradicts.
func (d *Decoder) Decode(now time.Duration, text string) (protocol.Message, error) {
	e, unread := readEvent(text, d.transcripts)
	if e.Type == "disconnected" && strings.Contains(text, "stale") {
		e.Data.HAConnected = new(true)
	}
	message, err := d.decoder.decode(now, e)
	return message, cmp.Or(unread, err)
}

func (d *Decoder) Command(now time.Duration, action state.Action) (string, protocol.Message) {
	return d.decoder.command(now, action)
}

func (d *Decoder) FollowUp() state.Action                    { return d.decoder.followUp() }
func (d *Decoder) Deadline() time.Duration                   { return d.decoder.deadline() }
func (d *Decoder) Expire(now time.Duration) protocol.Message { return d.decoder.expire(now) }

// DialWith replaces the network, for tests in virtual time.
func (c *Client) DialWith(dial func() (net.Conn, error)) {
	c.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return dial() }
}
