// Package setup is `agentd setup`. It finds out what a device has, asks for the rest, shows what it will change,
// changes it, and ends by playing a sentence to see that agentd hears it.
//
// Nothing is changed until every question is answered: the plan functions only add steps to a list.
package setup

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"agentd/daemon/config"
)

// Options are the command's flags. An empty or nil one leaves its question open.
type Options struct {
	Yes, DryRun, Undo, NoTest bool

	Board, Pins, Source            string
	Broker, Username, PasswordFile string
	Route, User                    string
	RTM                            RTMOptions

	SPI, DisableRivals, DisableUserDaemon, Group, Linger, RestartApp *bool
}

// RTMOptions are the keys of sources.rtm that flags can set.
type RTMOptions struct {
	Library, AppID, UserID, Channel, TokenFile string
}

// session is one run of setup.
type session struct {
	*console
	host    Host
	options Options
	record  record

	// current is the config that setup started from, original the text of its main file, and draft the one that it is writing.
	current  config.Config
	original []byte
	draft    draft
	// satellite is the Home Assistant satellite that is the source, if one was found.
	satellite program
	speaker   speaker

	steps []step
	// restart is set once a step changes something that the daemon reads when it starts.
	restart bool
	// notes are what is left for the user to do.
	notes []string
}

// Run sets the host up. It asks its questions on in, if that is a terminal.
func Run(ctx context.Context, host Host, options Options, in *os.File, out io.Writer) (err error) {
	s := &session{console: newConsole(in, out, options.Yes), host: host, options: options}
	if s.record, err = host.readRecord(); err != nil {
		return err
	}
	if options.Undo {
		return s.undo(ctx)
	}
	for _, plan := range []func(context.Context) error{
		s.readConfig, s.planBoard, s.planSPI, s.planSource, s.planRivals, s.planSound, s.planBroker, s.planDaemon,
	} {
		if err := plan(ctx); err != nil {
			return err
		}
	}
	defer s.showNotes()
	if agreed, err := s.review(ctx); !agreed {
		return err
	}
	if err := s.apply(ctx); err != nil {
		return err
	}
	if len(s.steps) > 0 {
		s.say("Done. `sudo agentd setup --undo` takes it back.")
	}
	if host.image {
		return nil
	}
	return s.finish(ctx)
}

// found shows one finding.
func (s *session) found(topic, format string, args ...any) {
	s.say("%-8s %s", topic, fmt.Sprintf(format, args...))
}

func (s *session) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

func (s *session) showNotes() {
	if len(s.notes) > 0 {
		s.say("")
	}
	for _, note := range s.notes {
		s.say("Note: %s", note)
	}
}

// offer asks whether to do something. It suggests yes, unless an earlier run was told no.
func (s *session) offer(ctx context.Context, text, flag string, given *bool, subject string) (bool, error) {
	key := flag + " " + subject
	agreed, err := s.confirm(ctx, text, flag, given, !slices.Contains(s.record.Declined, key))
	s.setDeclined(key, !agreed)
	return agreed, err
}

// choose asks for one of the question's choices, of which the last means "do without". It suggests what is
// configured, or else what was found, unless an earlier run was told to do without.
func (s *session) choose(ctx context.Context, q question, configured, found string) (string, error) {
	without := q.choices[len(q.choices)-1]
	switch {
	case configured != "":
		q.suggested = configured
	case slices.Contains(s.record.Declined, q.flag):
		q.suggested = without
	default:
		q.suggested = found
	}
	answer, err := s.ask(ctx, q)
	s.setDeclined(q.flag, answer == without && found != without)
	return answer, err
}

func (s *session) setDeclined(key string, declined bool) {
	if at := slices.Index(s.record.Declined, key); declined && at < 0 {
		s.record.Declined = append(s.record.Declined, key)
	} else if !declined && at >= 0 {
		s.record.Declined = slices.Delete(s.record.Declined, at, at+1)
	}
}

// offerGroup offers to add a user to a group, and reports whether that is planned.
func (s *session) offerGroup(ctx context.Context, u user, group, why string) (bool, error) {
	if !s.host.lacksGroup(u, group) {
		return false, nil
	}
	agreed, err := s.offer(ctx, fmt.Sprintf("Add %s to the group %s, %s?", u.name, group, why), "group", s.options.Group, u.name+" "+group)
	if agreed {
		s.planCommand("add "+u.name+" to the group "+group, &change{User: u.name, Group: group}, s.host.gpasswd("--add", u.name, group)...)
	} else {
		s.note("To add %s to the group %s later, %s: sudo adduser %[1]s %[2]s", u.name, group, why)
	}
	return agreed, err
}
