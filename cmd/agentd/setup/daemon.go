package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentd/cmd/agentd/client"
	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/protocol"
)

var daemonService = service{Unit: "agentd.service"}

// readConfig starts the draft from the config that is in force.
func (s *session) readConfig(ctx context.Context) error {
	path, err := s.planUserDaemon(ctx)
	if err != nil {
		return err
	}
	if s.original, err = s.host.read(path); err != nil {
		return err
	}
	s.draft = s.host.newDraft(s.original)
	s.current, err = config.LoadText(s.host.path(path), s.original)
	if path != config.DefaultPath {
		if dropIns, _ := config.DropIns(s.host.path(path)); len(dropIns) > 0 {
			s.note("The drop-ins in %s.d stay behind. Copy those that you need to %s.d.", path, config.DefaultPath)
		}
		// These lead into the user's own session, where the system service cannot go.
		s.draft.unset("socket", "state_dir", "playback.pulse.server")
	}
	return err
}

// planUserDaemon offers to replace a whole daemon that a user runs, and returns the path of the config to start from.
func (s *session) planUserDaemon(ctx context.Context) (string, error) {
	path := config.DefaultPath
	for _, u := range s.host.users() {
		if len(s.host.glob(localUnits(u), "*.wants/agentd.s*")) == 0 {
			continue
		}
		s.found("Daemon", "%s runs the whole daemon as a user service", u.name)
		text := fmt.Sprintf("The system service can hear %s's sound too. Move to it, with the same settings?", u.name)
		// Root reads the files that this config names, so another user's is never adopted unasked.
		trusted := u.name == s.host.invoker || u.name == s.options.User
		agreed, err := s.confirm(ctx, text, "disable-user-daemon", s.options.DisableUserDaemon, trusted)
		switch {
		case err != nil:
			return "", err
		case !agreed:
			return "", errors.New("nothing was changed, because two daemons cannot share the LEDs; --disable-user-daemon moves to the system service")
		case s.host.image:
			return "", fmt.Errorf("nothing was changed: first remove the links to agentd's units under %s", s.host.path(localUnits(u)))
		}
		// Without a session, the user's manager is not there to be asked.
		manager := service{Unit: fmt.Sprintf("user@%d.service", u.uid)}
		if !s.host.exists(u.runtimeDir()) {
			s.planService("start "+u.name+"'s services", nil, manager, "start")
		}
		own := service{"agentd.service", u.name}
		s.planService("stop "+u.name+"'s agentd.socket", nil, service{"agentd.socket", u.name}, "stop")
		s.planService("disable "+own.String(), &change{Service: own}, own, "disable", "--now")
		if file := filepath.Join(u.home, ".config/agentd/agentd.yaml"); s.host.exists(file) {
			path = file
		}
	}
	return path, nil
}

// planDaemon plans to write the config, and to have the daemon running on it.
func (s *session) planDaemon(ctx context.Context) error {
	cfg, err := s.draft.load()
	if err != nil {
		return err
	}
	if err := s.draft.refuseFutile(differences(s.original, s.draft.text)); err != nil {
		return err
	}
	values := s.draft.values()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if isHidden(values[key]) {
			s.note("The service cannot see %s, which %s names. Move it under /etc, /opt or /var.", values[key], key)
		}
	}
	changed, err := s.planFile(config.DefaultPath, s.draft.text, "edit "+config.DefaultPath)
	if err != nil || s.host.image {
		return err
	}
	if cfg.Socket != "" {
		s.host.socket = cfg.Socket
	}
	if s.host.systemctl(ctx, daemonService, "is-enabled") != nil {
		s.planService("enable agentd", &change{Service: daemonService, Enabled: true}, daemonService, "enable")
	}
	if changed || s.restart || !s.runs(ctx, cfg) {
		s.planService("restart agentd", nil, daemonService, "restart")
	}
	s.planMonitor(ctx)
	return nil
}

// isHidden reports whether a path is in a folder that the service's sandbox hides.
func isHidden(path string) bool {
	return strings.HasPrefix(path, "/home/") || strings.HasPrefix(path, "/root/") || strings.HasPrefix(path, "/run/user/")
}

// runs reports whether the daemon is running on this config. It asks systemd first, since connecting would start it.
func (s *session) runs(ctx context.Context, cfg config.Config) bool {
	if s.host.systemctl(ctx, daemonService, "is-active") != nil {
		return false
	}
	status, err := s.host.status(ctx)
	return err == nil && status.ConfigDigest == cfg.Digest
}

func (h Host) status(ctx context.Context) (status protocol.Status, err error) {
	conn, err := socket.Dial(h.socket)
	if err != nil {
		return status, err
	}
	defer conn.Close()
	var answer bytes.Buffer
	if err = client.Status(ctx, conn, true, &answer); err == nil {
		err = json.Unmarshal(answer.Bytes(), &status)
	}
	return status, err
}
