package color

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	for _, text := range []string{"orange", " Orange\n", "#ff9800", "FF9800"} {
		rgb, ok := Parse(text)
		assert.True(t, ok, text)
		assert.Equal(t, "#ff9800", Hex(rgb), text)
	}
	for _, text := range []string{"", "#", "#ff98", "ff980000", "#orange", "##ff9800", "teal"} {
		_, ok := Parse(text)
		assert.False(t, ok, text)
	}
}

func TestNamesListsEveryName(t *testing.T) {
	names := strings.Split(Names, ", ")
	assert.Len(t, names, len(named))
	for _, name := range names {
		assert.Contains(t, named, name)
	}
}
