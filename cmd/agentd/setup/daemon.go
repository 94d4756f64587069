package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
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
	owner, err := s.planUserDaemon(ctx)
	if err != nil {
		return err
	}
	path := config.DefaultPath
	if owner.name != "" && s.host.exists(owner.configPath()) {
		path = owner.configPath()
	}
	if s.original, err = s.host.read(path); err != nil {
		return err
	}
	s.draft = s.host.newDraft(s.original)
	if s.current, err = config.LoadText(s.host.path(path), s.original); err != nil || owner.name == "" {
		return err
	}
	if err := s.planSavedLight(owner); err != nil {
		return err
	}
	if path != config.DefaultPath {
		// These lead into the user's own session, where the system service cannot go.
		s.draft.unset("socket", "state_dir", "playback.pulse.server")
	}
	return nil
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
