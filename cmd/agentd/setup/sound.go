package setup

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// stack is what the voice app plays through.
type stack int

const (
	bareALSA stack = iota
	userServer
	systemServer
)

const systemServerSocket = "/run/pulse/native"

// speaker is how the voice app reaches the speaker, and so how the test sentence must.
type speaker struct {
	stack stack
	user  user

	// The rest is for bare ALSA. device is what to play to, and routed says that it leads through the plugin.
	device string
	routed bool
	// holder is the app that has a card open, if there is one.
	holder program
	// restartHolder is set if its service is to be stopped for the test, and started again.
	restartHolder bool
}

func (u user) serverSocket() string { return u.runtimeDir() + "/pulse/native" }

func (s *session) planSound(ctx context.Context) error {
	chosen := s.host.user(s.options.User)
	if s.options.User != "" && chosen.name == "" {
		return fmt.Errorf("--user: there is no user %q", s.options.User)
	}
	holder := s.host.cardHolder()
	if s.satellite.command != "" && holder.pid != s.satellite.pid {
		holder = program{} // it is not the voice app
	}
	s.speaker = speaker{holder: holder, user: s.host.user(cmp.Or(chosen.name, holder.user.name, s.satellite.user.name, s.host.invoker, "0"))}

	owners, systemWide := s.serverOwners(chosen), !s.host.image && s.host.exists(systemServerSocket)
	hasServer := systemWide || len(owners) > 0
	// A login starts a sound server even on a device whose app goes straight to the card.
	if !hasServer || holder.pid != "" || s.appDevice() != "" || s.options.Route != "" || s.host.route() != "" {
		if err := s.planALSA(ctx); err != nil || s.speaker.routed {
			return err
		}
	}
	switch {
	case systemWide:
		return s.planSystemServer(ctx)
	case hasServer:
		return s.planUserServer(ctx, owners)
	}
	s.note("With no route, agentd only hears an app that plays to the device agentd, or that closes the card after each reply.")
	return nil
}

// serverOwners lists the users whose sound server the app could play through.
func (s *session) serverOwners(chosen user) (names []string) {
	h := s.host
	atLogin := len(h.glob("/etc/systemd/user/sockets.target.wants", "*pulse*.socket")) > 0
	// An app that is known to run as some user can only reach that user's server.
	known := cmp.Or(chosen.name, s.satellite.user.name)
	for _, u := range h.users() {
		switch running := !h.image && h.exists(u.serverSocket()); {
		case known != "" && u.name != known:
		case running && u.name == h.invoker:
			return []string{u.name}
		case running && (u.uid >= firstUID || known != ""):
			names = append(names, u.name)
		case atLogin && u.uid != 0 && (h.image || !h.exists(u.runtimeDir())) && (known != "" || h.image && u.uid == firstUID):
			names = append(names, u.name)
		}
	}
	return names
}

func (s *session) planSystemServer(ctx context.Context) error {
	s.found("Sound", "a system-wide PulseAudio")
	s.speaker.stack = systemServer
	added, err := s.offerGroup(ctx, s.host.user("agentd"), "pulse-access", "so that it can hear PulseAudio")
	s.restart = s.restart || added
	if _, ok := s.host.group("pulse-access"); ok && (s.speaker.user.uid == 0 || s.host.lacksGroup(s.speaker.user, "pulse-access")) {
		// The server admits nobody else, not even root.
		s.speaker.user = s.host.user("agentd")
	}
	return err
}

func (s *session) planUserServer(ctx context.Context, owners []string) (err error) {
	s.found("Sound", "the PipeWire or PulseAudio of %s", strings.Join(owners, " and of "))
	name := owners[0]
	if len(owners) > 1 {
		if name, err = s.ask(ctx, question{text: "Which user does the voice app run as?", flag: "user", choices: owners}); err != nil {
			return err
		}
	}
	u := s.host.user(name)
	s.speaker.stack, s.speaker.user = userServer, u

	added, err := s.offerGroup(ctx, u, "audio", "so that their sound's level can reach agentd")
	if err != nil {
		return err
	}
	if added && !s.host.image && s.host.exists(u.runtimeDir()) {
		s.note("%s's services are in the group audio only after a reboot: sudo reboot", name)
	}
	if s.host.hasSessionAtBoot(u) {
		return nil
	}
	text := fmt.Sprintf("%s's sound server runs only while they are logged in. Start it at boot?", name)
	switch agreed, err := s.offer(ctx, text, "linger", s.options.Linger, name); {
	case !agreed:
		s.note("After a reboot there is no sound server until %s logs in.", name)
		return err
	case s.host.image:
		_, err := s.planFile(lingerPath(name), []byte{}, "start "+name+"'s services at boot, with "+lingerPath(name))
		return err
	}
	s.planCommand("start "+name+"'s services at boot (lingering)", &change{User: name}, "loginctl", "enable-linger", name)
	return nil
}

// planMonitor plans to start whatever carries levels to the daemon, where that is not running.
func (s *session) planMonitor(ctx context.Context) {
	services := []service{{Unit: "agentd-monitor.socket"}}
	if u := s.speaker.user; s.speaker.stack == userServer {
		monitor := service{"agentd-monitor.service", u.name}
		if !s.host.exists(u.runtimeDir()) {
			// The package has enabled the monitor, so it starts with the rest.
			monitor = service{Unit: fmt.Sprintf("user@%d.service", u.uid)}
		}
		services = append(services, monitor)
	}
	for _, svc := range services {
		if strings.HasPrefix(svc.Unit, "agentd-") && s.host.systemctl(ctx, svc, "is-enabled") != nil {
			s.planService("enable "+svc.String(), &change{Service: svc, Enabled: true}, svc, "enable")
		}
		if s.host.systemctl(ctx, svc, "is-active") != nil {
			s.planService("start "+svc.String(), nil, svc, "start")
		}
	}
}
