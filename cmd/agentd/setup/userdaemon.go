package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"agentd/daemon/config"
)

const systemLightPath = "/var/lib/agentd/light.json"

func (u user) configPath() string { return filepath.Join(u.home, ".config/agentd/agentd.yaml") }

// planUserDaemon offers to replace a whole daemon that a user runs, and returns that user, if there is one.
func (s *session) planUserDaemon(ctx context.Context) (owner user, err error) {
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
			return user{}, err
		case !agreed:
			return user{}, errors.New("nothing was changed, because two daemons cannot share the LEDs; --disable-user-daemon moves to the system service")
		case s.host.image:
			return user{}, fmt.Errorf("nothing was changed: first remove the links to agentd's units under %s", s.host.path(localUnits(u)))
		}
		if dropIns, _ := config.DropIns(s.host.path(u.configPath())); len(dropIns) > 0 {
			return user{}, fmt.Errorf("nothing was changed, because the settings in %s.d would be lost; first move them into %[1]s", u.configPath())
		}
		// Without a session, the user's manager is not there to be asked.
		manager := service{Unit: fmt.Sprintf("user@%d.service", u.uid)}
		if !s.host.exists(u.runtimeDir()) {
			s.planService("start "+u.name+"'s services", nil, manager, "start")
		}
		own := service{"agentd.service", u.name}
		s.planService("stop "+u.name+"'s agentd.socket", nil, service{"agentd.socket", u.name}, "stop")
		s.planService("disable "+own.String(), &change{Service: own}, own, "disable", "--now")
		owner = u
	}
	return owner, nil
}

// planSavedLight plans to give the system service the light settings that the user's daemon saved.
func (s *session) planSavedLight(owner user) error {
	// A user unit's state is under .local from systemd 254 on, and beside its config before that.
	folders := []string{filepath.Join(owner.home, ".local/state/agentd"), filepath.Dir(owner.configPath())}
	if s.draft.values()["state_dir"] != "" {
		folders = []string{s.current.StateDir}
	}
	for _, folder := range folders {
		if saved := []byte(s.host.text(filepath.Join(folder, "light.json"))); json.Valid(saved) {
			changed, err := s.planFile(systemLightPath, saved, "copy "+owner.name+"'s light settings to "+systemLightPath)
			s.restart = s.restart || changed
			return err
		}
	}
	return nil
}
