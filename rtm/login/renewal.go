package login

import (
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"
	"time"
)

const (
	// assumedLife is taken for a token that does not show its own.
	assumedLife = time.Hour
	// maxRenewalWait is the longest between looks for a newer token.
	maxRenewalWait = time.Hour
	// expiryWarning is how near its end a token with no successor is reported.
	expiryWarning = 5 * time.Minute
	// quietFor is how long the agent must have been idle for a renewal, during which messages are lost.
	quietFor = 2 * time.Second
)

// renewal says when to log in again with a newer token. The library has no other way to renew one.
type renewal struct {
	expiresAt time.Time
	known     bool // false if expiresAt is a guess
	// From earliest, the token is renewed once the agent is idle. At latest, it is renewed whatever the state.
	earliest, latest time.Time
}

func newRenewal(now time.Time, token string) renewal {
	expires, life, known := tokenLife(token)
	if !known {
		life = assumedLife
	} else if left := expires.Sub(now); left > 0 {
		// A device's wall clock may be wrong, so it can only shorten the life, and the rest is monotonic.
		life = min(life, left)
	}
	r := renewal{expiresAt: now.Add(life), known: known}
	r.postpone(now)
	return r
}

// postpone plans the next look for a newer token, halfway to the end of this one.
func (r *renewal) postpone(now time.Time) {
	left := r.expiresAt.Sub(now)
	if left <= 0 {
		left = time.Minute
	}
	r.earliest = now.Add(min(max(left/2, time.Second), maxRenewalWait))
	r.latest = now.Add(max(left-min(left/4, time.Minute), time.Second))
}

func (r *renewal) due(busy bool, lastMessage time.Time) time.Time {
	switch quiet := lastMessage.Add(quietFor); {
	case busy || quiet.After(r.latest):
		return r.latest
	case quiet.After(r.earliest):
		return quiet
	}
	return r.earliest
}

func (r *renewal) expiring(now time.Time) bool {
	return r.known && r.expiresAt.Sub(now) < expiryWarning
}

// tokenLife reads the times in an AccessToken2: "007", then base64 of zlib of the signature and the app id
// (each after a 16-bit length), the time of issue and the life in seconds, all little-endian.
func tokenLife(token string) (expires time.Time, life time.Duration, ok bool) {
	encoded, isToken2 := strings.CutPrefix(token, "007")
	content, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if !isToken2 || err != nil {
		return time.Time{}, 0, false
	}
	// Skip the signature and the app id. A reader that fails here fails again on the times.
	for range 2 {
		var length uint16
		_ = binary.Read(content, binary.LittleEndian, &length)
		_, _ = io.CopyN(io.Discard, content, int64(length))
	}
	var times struct{ Issued, Life uint32 }
	err = binary.Read(content, binary.LittleEndian, &times)
	life = time.Duration(times.Life) * time.Second
	return time.Unix(int64(times.Issued), 0).Add(life), life, err == nil && life > 0
}
