package wyoming_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/source/wyoming"
	"agentd/state"
	"agentd/test/testbed"
)

func TestWyomingFramesInEveryForm(t *testing.T) {
	stream := testbed.WyomingFrame(`transcript {"text": "größe"}`) +
		`{"type":"error","data":{"code":"inline","text":"old"},"data_length":14,"payload_length":3}` + "\r\n" + `{"text":"new"}` + "\n{\x00" +
		"\n\n" + `{"type":"audio-stop","data":{"timestamp":null},"data_length":null}` + "\n" +
		`{"type":"detection","data":{"other":"` + strings.Repeat("x", 20000) + `","name":"n"}}` + "\n"
	decoder, reader := wyoming.NewDecoder(true), lines.NewReader(iotest.OneByteReader(strings.NewReader(stream)), protocol.MaxLine)
	for _, want := range []string{
		`{"type":"transcript","data":{"text":"größe"}}`,
		`{"type":"error","data":{"text":"new","code":"inline"}}`,
		`{"type":"audio-stop"}`,
		`{"type":"detection","data":{"name":"n"}}`,
	} {
		message, _, err := decoder.Next(0, reader)
		require.NoError(t, err)
		if message.FullEcho != nil {
			message.Echo = message.FullEcho
		}
		assert.JSONEq(t, want, string(message.Echo()))
	}
}

func TestABadWyomingFrameSpoilsOnlyItself(t *testing.T) {
	for frame, cause := range map[string]string{
		"GET / HTTP/1.1\r\n":                          "malformed JSON",
		`{"data_length":2}` + "\n{}":                  "type: missing",
		testbed.WyomingFrame(`transcript {"text":`):   "malformed JSON",
		testbed.WyomingFrame(`transcript {"text":1}`): "transcript: text: want a string",
		testbed.WyomingFrame(`describe {"id":1}`):     protocol.ErrUnknown.Error(),
	} {
		decoder, reader := wyoming.NewDecoder(false), frames(frame+testbed.WyomingFrame("detection"))
		_, closed, err := decoder.Next(0, reader)
		require.ErrorContains(t, err, cause)
		assert.False(t, closed)
		message, _, err := decoder.Next(0, reader)
		require.NoError(t, err)
		assert.Equal(t, "wyoming.detection", message.Type)
	}
}

func TestWyomingLengthsAreBounded(t *testing.T) {
	for frame, cause := range map[string]string{
		`{"type":"a","data_length":262145}`:         "data_length: want 0 to 262144",
		`{"type":"a","data_length":-1}`:             "data_length: want 0 to 262144",
		`{"type":"a","data_length":"1"}`:            "data_length: want a number",
		`{"type":"a","payload_length":99999999999}`: "payload_length: want 0 to 262144",
		strings.Repeat("x", protocol.MaxLine+1):     "256 KiB",
	} {
		_, closed, err := wyoming.NewDecoder(false).Next(0, frames(frame+"\n"))
		require.ErrorContains(t, err, cause)
		assert.True(t, closed)
	}
}

func TestWyomingWordsNeedTranscripts(t *testing.T) {
	for _, eventType := range []string{"transcript", "synthesize"} {
		frame := testbed.WyomingFrame(eventType + ` {"text": "` + strings.Repeat("a", 100000) + `"}`)
		private, _, _ := wyoming.NewDecoder(false).Next(0, frames(frame))
		assert.JSONEq(t, `{"type":"`+eventType+`"}`, string(private.Echo()))
		public, _, _ := wyoming.NewDecoder(true).Next(0, frames(frame))
		assert.Contains(t, string(public.Echo()), `"`+strings.Repeat("a", 4096)+`"`)
	}
}

// FuzzWyoming holds that no stream of bytes, at any pace, leaves thinking or speaking lit.
func FuzzWyoming(f *testing.F) {
	var turn string
	for _, c := range question {
		turn += testbed.WyomingFrame(c.event)
	}
	for _, event := range []string{"synthesize", "detect", "pause-satellite", "satellite-disconnected", `error {"code":"c","text":"t"}`} {
		reply := testbed.WyomingFrame("audio-start") + testbed.WyomingFrame(threeSecs) + testbed.WyomingFrame("played")
		f.Add(turn+testbed.WyomingFrame(event)+reply+reply, uint16(700))
	}
	f.Fuzz(func(t *testing.T, stream string, paceMS uint16) {
		s, reader := newWyomingStage(), frames(stream)
		for now := time.Duration(0); ; now += time.Duration(paceMS) * time.Millisecond {
			s.expireUntil(now)
			message, closed, err := s.decoder.Next(now, reader)
			if closed {
				break
			}
			require.True(t, err != nil || json.Valid(message.Echo()))
			s.Apply(now, message)
		}
		s.expireUntil(state.Never)
		story := s.Story()
		require.NotContains(t, []state.State{state.Thinking, state.Speaking}, s.Machine.State(), story)
	})
}

var longReply = `{"text": "` + strings.Repeat("It is noon. ", 32<<10/12) + `"}`

func BenchmarkWyoming(b *testing.B) {
	for _, c := range []struct{ name, event string }{{"small", `detection {"name": "ok_nabu", "timestamp": 1}`}, {"32KB", "synthesize " + longReply}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			frame, stream := testbed.WyomingFrame(c.event), new(strings.Reader)
			decoder, reader := wyoming.NewDecoder(false), lines.NewReader(stream, protocol.MaxLine)
			for b.Loop() {
				stream.Reset(frame)
				if _, _, err := decoder.Next(0, reader); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
