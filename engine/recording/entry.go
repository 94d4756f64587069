// Package recording writes and replays recordings: JSON lines of {"at_ms":120,"source":"lva","line":{…}},
// where line is a socket line.
package recording

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"strconv"
	"time"

	"agentd/engine"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

// sharedName is state.Shared in a recording. An entry with no source at all means the same.
const sharedName state.Source = "socket"

// Entries writes what a message meant. Recording that, and not what the source sent, keeps tokens and words out.
func Entries(at time.Duration, result engine.Result) (entries [][]byte) {
	for _, observation := range result.Observations {
		entries = append(entries, fmt.Appendf(nil, `{"at_ms":%d,"line":%s}`, at.Milliseconds(), playback.AppendLine(nil, observation)))
	}
	for _, in := range result.Inputs {
		in.ID, in.Sound = anonymous(in.ID), anonymous(in.Sound)
		in.Timer.ID, in.Notice.ID = anonymous(in.Timer.ID), anonymous(in.Notice.ID)
		entries = append(entries, fmt.Appendf(nil, `{"at_ms":%d,"source":"%s","line":%s}`,
			at.Milliseconds(), cmp.Or(in.Source, sharedName), protocol.LineOf(in)))
	}
	return entries
}

// Opening gives the entries that a recording begins with, which bring a new engine to where this one is.
func Opening(e *engine.Engine, now time.Duration, give func(entry []byte)) {
	e.Present(now, func(result engine.Result) {
		for _, entry := range Entries(0, result) {
			give(entry)
		}
	})
}

// AppendAt appends an entry with another time, so that it need be encoded only once for all recorders.
func AppendAt(dst []byte, at time.Duration, entry []byte) []byte {
	dst = strconv.AppendInt(append(dst, `{"at_ms":`...), at.Milliseconds(), 10)
	return append(dst, entry[bytes.IndexByte(entry, ','):]...)
}

// idSeed is this process's secret, so that an id cannot be found by trying a list of words.
var idSeed = maphash.MakeSeed()

// anonymous keeps only whether two ids are the same, since an app may name a sound by its text or a signed URL, and a timer by its name.
func anonymous(id string) string {
	if id == "" {
		return ""
	}
	return strconv.FormatUint(maphash.String(idSeed, id), 16)
}
