package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"agentd/cmd/agentd/client"
)

// console shows what setup finds, and gets the answers that flags did not give.
type console struct {
	out io.Writer
	// terminal is nil if there is nobody to ask.
	terminal *os.File
	lines    *bufio.Reader
	// yes takes every suggestion.
	yes bool
}

func newConsole(in *os.File, out io.Writer, yes bool) *console {
	c := &console{out: out, yes: yes}
	if !yes && term.IsTerminal(int(in.Fd())) {
		c.terminal, c.lines = in, bufio.NewReader(in)
	}
	return c
}

// say prints one line. Names of cards and programs are outside text.
func (c *console) say(format string, args ...any) {
	fmt.Fprintln(c.out, client.Plain(fmt.Sprintf(format, args...)))
}

// question is one thing to ask.
type question struct {
	text string
	// flag answers it, and given is that flag's value.
	flag, given string
	// suggested is "" if setup will not guess.
	suggested string
	// choices is nil if any text will do.
	choices []string
}

func (c *console) ask(ctx context.Context, q question) (string, error) {
	hint := "--" + q.flag
	if q.choices != nil {
		hint += " (" + strings.Join(q.choices, ", ") + ")"
	}
	switch {
	case q.given != "":
		if answer, ok := q.match(q.given); ok {
			return answer, nil
		}
		return "", fmt.Errorf("%q is no answer for %s", q.given, hint)
	case c.yes && q.suggested != "":
		return q.suggested, nil
	case c.terminal == nil:
		return "", unanswered(q.text, hint, q.suggested != "")
	}
	c.say("")
	for i, choice := range q.choices {
		c.say("  %d  %s", i+1, choice)
	}
	for {
		typed, err := c.prompt(ctx, q.text, q.suggested)
		if err != nil {
			return "", err
		}
		if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(q.choices) {
			typed = q.choices[n-1]
		}
		if answer, ok := q.match(cmp.Or(typed, q.suggested)); ok {
			return answer, nil
		}
		if q.choices != nil {
			c.say("Type a number from 1 to %d.", len(q.choices))
		}
	}
}

func (q question) match(answer string) (string, bool) {
	answer = strings.TrimSpace(answer)
	if at := slices.IndexFunc(q.choices, func(choice string) bool { return strings.EqualFold(choice, answer) }); at >= 0 {
		return q.choices[at], true
	}
	return answer, q.choices == nil && answer != ""
}

func (c *console) confirm(ctx context.Context, text, flag string, given *bool, suggested bool) (bool, error) {
	switch {
	case given != nil:
		return *given, nil
	case c.yes:
		return suggested, nil
	case c.terminal == nil:
		return false, unanswered(text, fmt.Sprintf("--%s or --%[1]s=false", flag), true)
	}
	c.say("")
	for {
		typed, err := c.prompt(ctx, text, map[bool]string{true: "Y/n", false: "y/N"}[suggested])
		switch strings.ToLower(typed) {
		case "":
			return suggested && err == nil, err
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

func unanswered(text, flags string, suggested bool) error {
	if suggested {
		flags += ", or take every suggestion with --yes"
	}
	return fmt.Errorf("nothing was changed, because a question is open: %s Answer it with %s", client.Plain(text), flags)
}

func (c *console) prompt(ctx context.Context, text, suggested string) (string, error) {
	if suggested != "" {
		text += " [" + suggested + "]"
	}
	fmt.Fprint(c.out, client.Plain(text), " ")
	return await(ctx, func() (string, error) { return c.lines.ReadString('\n') })
}

// password reads a line without showing it.
func (c *console) password(ctx context.Context, text string) (string, error) {
	fd := int(c.terminal.Fd())
	echoing, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// Ctrl-C abandons the read, which would leave the terminal without its echo.
	defer func() { _ = term.Restore(fd, echoing) }()
	defer c.say("")
	fmt.Fprint(c.out, client.Plain(text), " ")
	return await(ctx, func() (string, error) {
		typed, err := term.ReadPassword(fd)
		return string(typed), err
	})
}

var errStopped = errors.New("stopped; nothing was changed")

// await waits for a read that cannot itself be cancelled.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := read(); err == nil {
			typed <- strings.TrimSpace(line)
		}
	}()
	select {
	case line, ok := <-typed:
		if ok {
			return line, nil
		}
	case <-ctx.Done():
	}
	return "", errStopped
}
