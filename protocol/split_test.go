package protocol

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func FuzzSplit(f *testing.F) {
	f.Add(` { "a" : [ 1 , -2.5e3,true,null , [] , {} ] ,` + "\r\n\t" + `"":"", "b\"":{"c":"}\\","d":"\\\"]\u00e9"},"e":false} `)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err == nil {
			compareWithGJSON(t, gjson.Parse(text))
		}
	})
}

func compareWithGJSON(t *testing.T, container gjson.Result) {
	var want, got []member
	container.ForEach(func(key, value gjson.Result) bool {
		value.Index = 0
		want = append(want, member{key.Str, value})
		return true
	})
	for key, value := range split(container.Raw) {
		got = append(got, member{key, value})
	}
	require.Equal(t, want, got)
	for _, m := range got {
		if m.value.Type == gjson.JSON {
			compareWithGJSON(t, m.value)
		}
	}
}
