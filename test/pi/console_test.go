//go:build pi

package pi

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// shellPrompt has the exit status of the last command.
var shellPrompt = regexp.MustCompile(`pi@raspberrypi:(\d+)\$ `)

// answers has what to type at each question, by a part of its text. Any other question gets Enter.
type answers map[string]string

// exchange is what a command showed on the console and on the pins.
type exchange struct {
	output, status string
	pins           trace
}

// enter types a command at the user's login, answers its questions, and requires that it succeeds.
func (b *board) enter(t *testing.T, command string, replies answers) exchange {
	t.Helper()
	b.console.writeLine(t, command)
	e := b.converse(t, replies)
	require.Equal(t, "0", e.status, e.output)
	return e
}

// question is a line that waits for an answer, with its suggestion in brackets if it has one.
var question = regexp.MustCompile(`\?[^\n]*[\].] $|\? $`)

// converse answers questions until the shell's prompt appears.
func (b *board) converse(t *testing.T, replies answers) (e exchange) {
	t.Helper()
	answered := 0
	eventually(t, func() (string, bool) {
		e.pins = append(e.pins, b.sample(t))
		fresh, err := io.ReadAll(b.screen)
		require.NoError(t, err)
		e.output += string(fresh)
		if prompt := shellPrompt.FindStringSubmatch(e.output); prompt != nil {
			e.status = prompt[1]
			return "", true
		}
		line := strings.LastIndex(e.output, "\n") + 1
		if len(fresh) == 0 && line > answered && question.MatchString(e.output[line:]) {
			answered = line
			b.console.writeLine(t, replies.to(e.output[line:]))
		}
		return e.output, false
	})
	return e
}

func (a answers) to(question string) string {
	for part, answer := range a {
		if strings.Contains(question, part) {
			return answer
		}
	}
	return ""
}

// readmeCommands returns the two commands that the README gives for a device, with their comments.
func readmeCommands(t *testing.T) (install, setup string) {
	t.Helper()
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)On a Raspberry Pi.*?```sh\n(.*?)\n```").FindSubmatch(readme)
	require.NotNil(t, block, "the README has no commands for a Raspberry Pi")
	commands := strings.Split(string(block[1]), "\n")
	require.Len(t, commands, 2)
	return commands[0], commands[1]
}
