package lines_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/internal/lines"
)

func readAll(in io.Reader, limit int) (got []string) {
	for reader := lines.NewReader(in, limit); ; {
		line, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return got
		}
		if err != nil {
			line = err.Error()
		}
		got = append(got, fmt.Sprint(reader.Number(), " ", line))
	}
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	assert.Equal(t, []string{"1 a", "4 b", "5 c"}, readAll(strings.NewReader("\ufeffa\r\n\r\n \t\n b \nc"), 100))
	assert.Equal(t, []string{"1 a", "2 b"}, readAll(lines.UTF8(strings.NewReader("\xff\xfea\x00\n\x00b\x00")), 100))
}

func TestALineOverTheLimitCostsOnlyItself(t *testing.T) {
	const limit = 32 << 10
	longest := strings.Repeat("x", limit)
	text := longest + "\r\n" + longest + "y\n" + strings.Repeat(longest, 9) + "\nnext\n" + longest + longest
	tooLong := " line too long: the limit is 32 KiB"
	assert.Equal(t, []string{"1 " + longest, "2" + tooLong, "3" + tooLong, "4 next", "5" + tooLong}, readAll(strings.NewReader(text), limit))
}
