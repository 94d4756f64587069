package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agentd/daemon/config"
)

// step is one thing to do, which is shown before anything is done.
type step struct {
	text    string
	details []string
	do      func(context.Context) error
	// change is how to take it back. It is nil where there is nothing to take back, as for a restart.
	change *change
}

// planFile plans for a file to have this content, or to be removed if that is nil. It reports whether that is a change.
func (s *session) planFile(path string, content []byte, text string) (bool, error) {
	before, err := s.host.read(path)
	if err != nil || digest(before) == digest(content) {
		return false, err
	}
	planned := step{text: text, change: &change{Path: path, Before: before, Digest: digest(content)}}
	if path == config.DefaultPath {
		planned.change.Settings = differences(before, content)
		for _, setting := range planned.change.Settings {
			planned.details = append(planned.details, setting.String())
		}
	}
	planned.do = func(context.Context) error {
		if now, err := s.host.read(path); err != nil || digest(now) != digest(before) {
			return errors.Join(fmt.Errorf("%s was edited while setup was waiting", path), err)
		}
		return s.host.write(path, content)
	}
	s.steps = append(s.steps, planned)
	return true, nil
}

// planCommand plans to run a program as root.
func (s *session) planCommand(text string, undo *change, argv ...string) {
	s.steps = append(s.steps, step{text: text, change: undo, do: func(ctx context.Context) error { return s.host.run(ctx, user{}, argv...) }})
}

// systemctl does something to a service, as its owner.
func (h Host) systemctl(ctx context.Context, svc service, args ...string) error {
	argv := []string{"systemctl"}
	if svc.Owner != "" {
		argv = append(argv, "--user")
	}
	if argv = append(argv, args...); svc.Unit != "" {
		argv = append(argv, "--", svc.Unit)
	}
	return h.run(ctx, h.user(svc.Owner), argv...)
}

// planService plans a systemctl command, after a reload that lets systemd see any new unit or drop-in.
func (s *session) planService(text string, undo *change, svc service, args ...string) {
	if s.host.image {
		return
	}
	s.steps = append(s.steps, step{text: text, change: undo, do: func(ctx context.Context) error {
		if err := s.host.systemctl(ctx, service{Owner: svc.Owner}, "daemon-reload"); err != nil {
			return err
		}
		return s.host.systemctl(ctx, svc, args...)
	}})
}

// gpasswd is the command that adds a user to a group, or removes one.
func (h Host) gpasswd(action, name, group string) []string {
	if h.image {
		return []string{"gpasswd", "--root", h.root, action, name, group}
	}
	return []string{"gpasswd", action, name, group}
}

// review shows the steps, and reports whether to go on.
func (s *session) review(ctx context.Context) (bool, error) {
	s.say("")
	if len(s.steps) == 0 {
		s.say("Nothing to change.")
		return !s.options.DryRun, nil
	}
	s.say("Setup will:")
	for _, step := range s.steps {
		s.say("  - %s", step.text)
		for _, detail := range step.details {
			s.say("      %s", detail)
		}
	}
	if s.options.DryRun {
		s.say("This is a dry run, so nothing was changed.")
		return false, nil
	}
	// With no terminal, the flags that answered every question were the consent.
	if s.terminal == nil {
		return true, nil
	}
	agreed, err := s.confirm(ctx, "Go ahead?", "yes", nil, true)
	if err == nil && !agreed {
		err = errStopped
	}
	return agreed, err
}

func (s *session) apply(ctx context.Context) error {
	for _, step := range s.steps {
		if err := s.applyStep(ctx, step); err != nil {
			return fmt.Errorf("could not %s: %w; run setup again to go on, or with --undo to take back what it did", step.text, err)
		}
	}
	if saved, err := s.host.readRecord(); err != nil || slices.Equal(saved.Declined, s.record.Declined) {
		return err
	}
	return s.host.writeRecord(s.record)
}

// applyStep records a change before making it, so that not even a power cut leaves one that cannot be undone.
func (s *session) applyStep(ctx context.Context, step step) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if step.change == nil {
		return step.do(ctx)
	}
	before := s.record
	s.record.Changes = append(s.record.Changes, *step.change)
	if err := s.host.writeRecord(s.record); err != nil {
		return err
	}
	err := step.do(ctx)
	// What the user then does by hand is not setup's to undo. Only a service can be left half changed.
	if err != nil && ctx.Err() == nil && step.change.Service.Unit == "" {
		return errors.Join(err, s.host.writeRecord(before))
	}
	return err
}
