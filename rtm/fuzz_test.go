package rtm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/rtm"
	"agentd/state"
)

// checkLine holds a decoder to what the daemon relies on, whatever the line.
func checkLine(t *testing.T, d *rtm.Decoder, now time.Duration, text string) {
	line, err := protocol.Parse(text)
	if err != nil {
		return
	}
	message, err := d.Decode(now, line)
	if errors.Is(err, protocol.ErrUnknown) {
		require.NoError(t, line.Err())
	}
	if err != nil || message.Type == "" {
		require.Zero(t, message)
		return
	}
	require.Empty(t, strings.Trim(message.Type, "abcdefghijklmnopqrstuvwxyz._"))
	require.True(t, json.Valid(message.Echo()), "%s", message.Echo())
	require.Less(t, len(message.Echo()), 64<<10)
	require.LessOrEqual(t, len(message.Inputs), 4)
	ids := map[string]bool{}
	for _, in := range message.Inputs {
		require.False(t, ids[in.ID], "the machine would drop an input as a repeat")
		ids[in.ID] = in.ID != ""
		require.True(t, in.Remaining >= 0 && in.Remaining <= state.AudibleLimit)
		require.True(t, in.Audio >= 0 && in.Audio <= state.AudibleLimit)
		require.LessOrEqual(t, len(in.Words), protocol.MaxWordTimes)
		for i, word := range in.Words {
			require.True(t, word.Start >= 0 && word.End >= word.Start && (i == 0 || word.Start > in.Words[i-1].Start))
		}
	}
}

func FuzzDecoder(f *testing.F) {
	for _, line := range echoed {
		f.Add(line + "\x00" + fromAgent(line))
	}
	for _, line := range thinkingPresence {
		f.Add(line + "\x00" + speakingEnds + "\x00" + moved("LEAVE", "7") + "\x00" + line)
	}
	f.Add(spoken(1, `[{"word":" ","start_ms":9,"duration_ms":0},{"word":"a","start_ms":1,"duration_ms":8}]`))
	for line := range rejected {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		d := rtm.Decoder{Transcripts: true}
		for i, line := range strings.Split(lines, "\x00") {
			checkLine(t, &d, time.Duration(i)*4*time.Second, line)
		}
	})
}

func FuzzChunks(f *testing.F) {
	f.Add("a|2|2|Y3QiOiJtZXNzYWdlLmVycm9yIn0=\nb|1|3|e30=\na|1|???|eyJvYmpl")
	f.Fuzz(func(t *testing.T, packets string) {
		var d rtm.Decoder
		for i, packet := range strings.Split(packets, "\n") {
			checkLine(t, &d, time.Duration(i)*time.Second, stream(packet))
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	var words []string
	for i := range 430 {
		words = append(words, fmt.Sprintf(`{"word":"hello ","start_ms":%d,"duration_ms":240,"stable":true}`, 120000+300*i))
	}
	transcript := `{"object":"assistant.transcription","turn_id":1,"turn_status":0,"text":"` + strings.Repeat("hello ", 430) +
		`","words":[` + strings.Join(words, ",") + `]}`
	for _, bench := range []struct {
		name  string
		lines []string
	}{
		{"state", []string{speakingEnds}},
		{"envelope", []string{fromAgent(speakingEnds)}},
		{"presence", []string{changed("7", `"state":"thinking","turn_id":"1"`)}},
		{"not Agora", []string{`{"type":1001,"data":{"state":3}}`}},
		{"32KB", []string{transcript}},
		{"32KB envelope", []string{fromAgent(transcript)}},
		{"32KB chunks", chunked("a", transcript, 43)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			var d rtm.Decoder
			b.ReportAllocs()
			for b.Loop() {
				for _, text := range bench.lines {
					line, err := protocol.Parse(text)
					if err == nil {
						_, err = d.Decode(0, line)
					}
					if err != nil && !errors.Is(err, protocol.ErrUnknown) {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
