package setup

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentd/daemon/config"
	"agentd/internal/bootconfig"
)

// undo takes back every recorded change. Each step looks at how things are now, so an undo that failed can be run again.
func (s *session) undo(ctx context.Context) error {
	if !s.host.exists(recordPath) {
		s.say("Nothing to undo.")
		return nil
	}
	files, err := s.restoredFiles()
	if err != nil {
		return err
	}
	// The config and the drop-in go before the password, so that the service can start at every point.
	for _, path := range slices.SortedFunc(maps.Keys(files), passwordLast) {
		verb := "restore "
		if files[path] == nil {
			verb = "remove "
		}
		if _, err := s.planFile(path, files[path], verb+path); err != nil {
			return err
		}
	}
	s.undoCommands(ctx)
	if agreed, err := s.review(ctx); !agreed {
		return err
	}
	for _, step := range s.steps {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("could not %s: %w; run setup with --undo again to go on", step.text, err)
		}
		if step.change != nil {
			s.record.Changes = slices.DeleteFunc(s.record.Changes, func(c change) bool { return c.Path == step.change.Path && c.Rival.Unit == "" })
			if err := s.host.writeRecord(s.record); err != nil {
				return err
			}
		}
	}
	if err := s.host.write(recordPath, nil); err != nil {
		return err
	}
	s.showNotes()
	s.say("Setup's changes are undone.")
	return nil
}

func passwordLast(a, b string) int {
	switch passwordPath {
	case a:
		return 1
	case b:
		return -1
	}
	return strings.Compare(a, b)
}

// restoredFiles works out what each file should hold, going back through the changes from the last.
func (s *session) restoredFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, c := range slices.Backward(s.record.Changes) {
		if c.Path == "" {
			continue
		}
		content, seen := files[c.Path]
		if !seen {
			var err error
			if content, err = s.host.read(c.Path); err != nil {
				return nil, err
			}
		}
		switch {
		case digest(content) == c.Digest:
			content = c.Before
		case digest(content) == digest(c.Before) || content == nil:
		case c.Path == config.DefaultPath:
			if _, err := config.Load(s.host.path(c.Path)); err != nil {
				return nil, fmt.Errorf("mend the config first, so that setup can tell its own keys from your edits: %w", err)
			}
			content = s.revertSettings(content, c.Settings)
		case slices.Contains(bootconfig.Paths(), c.Path):
			content = withoutSPI(content)
		default:
			s.note("%s stays, because it was edited after setup wrote it.", c.Path)
		}
		files[c.Path] = content
		if strings.HasPrefix(c.Path, alsaFolder) {
			s.note("Restart the voice app, so that it reads ALSA's config again.")
		}
	}
	s.keepCredentialInUse(files)
	return files, nil
}

// keepCredentialInUse spares the password and its drop-in while something of the user's still needs them.
func (s *session) keepCredentialInUse(files map[string][]byte) {
	final := func(path string) []byte {
		if content, ok := files[path]; ok {
			return content
		}
		return []byte(s.host.text(path))
	}
	if password, ok := files[passwordPath]; !ok || password != nil {
		return
	}
	named := (&draft{text: final(config.DefaultPath)}).values()["mqtt.password_file"] == credentialName
	if named {
		delete(files, credentialDropIn)
	}
	if named || bytes.Contains(final(credentialDropIn), []byte(passwordPath)) {
		delete(files, passwordPath)
		s.note("%s stays, because it is still in use.", passwordPath)
	}
}

// revertSettings takes setup's keys out of a config that the user has edited since. It goes a section at a time,
// and leaves one alone if the user's own keys there need setup's.
func (s *session) revertSettings(text []byte, settings []setting) []byte {
	sections := map[string][]setting{}
	for _, setting := range settings {
		name, _, _ := strings.Cut(setting.Key, ".")
		sections[name] = append(sections[name], setting)
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		reverted := s.host.newDraft(text)
		for _, setting := range sections[name] {
			switch now := lookup(reverted.values(), setting.Key); {
			case same(now, setting.Before):
			case !same(now, setting.After):
				s.note("%s stays as it is, because it was edited after setup set it.", setting.Key)
			case setting.Before == nil:
				reverted.unset(setting.Key)
			default:
				reverted.set(setting.Key, *setting.Before)
			}
		}
		if _, err := reverted.load(); err != nil {
			s.note("The config's %s section stays as it is, because the edits since setup ran would not be valid without it.", name)
			continue
		}
		text = reverted.text
	}
	return text
}

// undoCommands plans to take back all that is not a file, and to restart what reads the files.
func (s *session) undoCommands(ctx context.Context) {
	var rivals []service
	stopping := false
	for _, c := range slices.Backward(s.record.Changes) {
		switch member := s.host.user(c.User); {
		case c.Rival.Unit != "":
			rivals = append(rivals, c.Rival)
		case c.Group != "" && member.name != "" && !s.host.lacksGroup(member, c.Group):
			s.planCommand("take "+c.User+" out of the group "+c.Group, nil, s.host.gpasswd("--delete", c.User, c.Group)...)
		case c.User != "" && c.Group == "" && s.host.exists(lingerPath(c.User)):
			s.planCommand("stop starting "+c.User+"'s services at boot", nil, "loginctl", "disable-linger", c.User)
		case c.Service.Unit != "" && c.Enabled:
			s.planService("disable "+c.Service.String(), nil, c.Service, "disable", "--now")
			stopping = stopping || c.Service == daemonService
		}
	}
	if stopping {
		s.planService("stop agentd.socket", nil, service{Unit: "agentd.socket"}, "stop")
	} else if !s.host.image && s.host.systemctl(ctx, daemonService, "is-active") == nil {
		s.planService("restart agentd", nil, daemonService, "restart")
	}
	// Whatever drove the LEDs before gets them back last.
	for _, c := range s.record.Changes {
		if c.Service.Unit != "" && !c.Enabled {
			s.planService("enable "+c.Service.String(), nil, c.Service, "enable", "--now")
		}
	}
	for _, rival := range rivals {
		if !s.host.image && s.host.systemctl(ctx, rival, "cat") == nil {
			s.planService("start "+rival.String(), nil, rival, "start")
		}
	}
	// A step that failed and was tried again is in the record twice.
	var texts []string
	s.steps = slices.DeleteFunc(s.steps, func(st step) bool {
		texts = append(texts, st.text)
		return slices.Index(texts, st.text) < len(texts)-1
	})
}
