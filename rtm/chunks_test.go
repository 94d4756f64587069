package rtm_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/rtm"
)

func stream(packet string) string {
	return `{"event_type":"rtc.stream_message","payload":{"value":` + quote(packet) + `}}`
}

// chunked splits a message into lines, of which only the last knows the total.
func chunked(id, message string, count int) []string {
	encoded := base64.StdEncoding.EncodeToString([]byte(message))
	lines := make([]string, count)
	for i := range lines {
		total := "???"
		if i == count-1 {
			total = fmt.Sprint(count)
		}
		lines[i] = stream(fmt.Sprintf("%s|%d|%s|%s", id, i+1, total, encoded[i*len(encoded)/count:(i+1)*len(encoded)/count]))
	}
	return lines
}

func TestChunksJoinInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		lines := append(chunked("a", flag("thinking", true), 2+random.IntN(9)), chunked("b", flag("speaking", true), 2+random.IntN(9))...)
		lines = append(lines, lines[0])
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		var d rtm.Decoder
		var got []string
		for _, line := range lines {
			got = append(got, strings.Fields(brief(mustDecode(t, &d, line).Inputs))...)
		}
		require.ElementsMatch(t, []string{"+thinking", "+speaking"}, got)
	}
}

func TestJSONWithThreePipesIsNoChunk(t *testing.T) {
	assert.Equal(t, "a|1|1|b", mustDecode(t, new(rtm.Decoder), stream(`{"object":"message.error","message":"a|1|1|b"}`)).Inputs[0].Fault.Message)
}

func TestReassemblyIsBounded(t *testing.T) {
	halves := chunked("a", flag("thinking", true), 2)
	between := func(count, size, second int, want string) []step {
		steps := []step{{0, halves[0], ""}}
		for i := range count {
			steps = append(steps, step{0, stream(fmt.Sprintf("%d|1|2|%s", i, strings.Repeat("A", size))), ""})
		}
		return append(steps, step{second, halves[1], want})
	}
	play(t, new(rtm.Decoder), between(31, 8000, 30, "+thinking"))
	play(t, new(rtm.Decoder), between(0, 0, 31, ""))
	play(t, new(rtm.Decoder), between(32, 4, 0, ""))
	play(t, new(rtm.Decoder), between(3, 100_000, 0, ""))

	var d rtm.Decoder
	mustDecode(t, &d, stream("big|1|???|"+strings.Repeat("A", 200_000)))
	_, err := decodeAt(t, &d, 0, stream("big|2|???|"+strings.Repeat("A", 200_000)))
	require.ErrorContains(t, err, "over 256 KiB")
	mustDecode(t, &d, stream("odd|3|???|AAAA"))
	_, err = decodeAt(t, &d, 0, stream("odd|1|2|AAAA"))
	require.ErrorContains(t, err, "disagree")
}
