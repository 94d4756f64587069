package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentd/led"
	"agentd/source/wyoming"
)

// The sources. An app writes to the socket, which is always on.
const (
	sourceLVA     = "lva"
	sourceWyoming = "wyoming"
	sourceRTM     = "rtm"
	sourceApp     = "app"
)

func (s *session) planSource(ctx context.Context) error {
	lva := s.host.find("-m linux_voice_assistant", "bin/linux-voice-assistant", "linux-voice-assistant/docker-entrypoint.sh", "linux-voice-assistant/script/run")
	wyoming := s.host.find("-m wyoming_satellite", "wyoming-satellite/script/run")
	suggestion := sourceApp
	switch {
	// People who have moved on from wyoming-satellite often still have its unit.
	case len(lva) > 0 && (len(wyoming) == 0 || lva[0].pid != "" || wyoming[0].pid == ""):
		suggestion = sourceLVA
		s.found("Source", "linux-voice-assistant, as %s", lva[0])
	case len(wyoming) > 0:
		suggestion = sourceWyoming
		s.found("Source", "wyoming-satellite, as %s", wyoming[0])
	default:
		s.found("Source", "no Home Assistant satellite")
	}
	configured := s.configuredSources()
	source, err := s.choose(ctx, question{
		text: "What reports the agent's state: linux-voice-assistant (lva), wyoming-satellite, Agora RTM, or your own app?",
		flag: "source", given: s.options.Source, choices: []string{sourceLVA, sourceWyoming, sourceRTM, sourceApp},
	}, cmp.Or(configured...), suggestion)
	if err != nil {
		return err
	}
	if !slices.Contains(configured, source) {
		for _, old := range configured {
			if err := s.draft.refuseOverridden("sources." + old); err != nil {
				return err
			}
			s.draft.unset("sources." + old)
		}
	}
	if source != sourceRTM && s.options.RTM != (RTMOptions{}) {
		return errors.New("the --rtm flags need --source rtm")
	}
	switch source {
	case sourceLVA:
		s.planLVA(lva)
		return nil
	case sourceWyoming:
		return s.planWyoming(ctx, wyoming)
	case sourceRTM:
		return s.planRTM(ctx)
	}
	return s.offerSocket(ctx, s.host.user(cmp.Or(s.options.User, s.host.invoker)))
}

func (s *session) configuredSources() (names []string) {
	sources := s.current.Sources
	if sources.LVA != nil {
		names = append(names, sourceLVA)
	}
	if sources.Wyoming != nil {
		names = append(names, sourceWyoming)
	}
	if sources.RTMLogin() != nil {
		names = append(names, sourceRTM)
	}
	return names
}

func (s *session) offerSocket(ctx context.Context, u user) error {
	added, err := s.offerGroup(ctx, u, "agentd", "so that their programs can write to agentd's socket")
	if added && !s.host.image {
		s.note("%s is in the group agentd from their next login, and their services after a restart.", u.name)
	}
	return err
}

func (s *session) planLVA(found []program) {
	if len(found) > 0 {
		s.satellite = found[0]
	}
	if s.current.Sources.LVA == nil {
		// In a unit, the port may be a variable.
		port := cmp.Or(number(s.satellite.option("--peripheral-port")), 6055)
		s.draft.set("sources.lva.url", fmt.Sprintf("ws://127.0.0.1:%d", port))
	}
	if s.satellite.mentions("--disable-peripheral-api") {
		s.note("Start linux-voice-assistant without --disable-peripheral-api, or agentd cannot follow it.")
	}
}

func (s *session) planWyoming(ctx context.Context, found []program) error {
	if len(found) > 0 {
		s.satellite = found[0]
	}
	dials := s.satellite.option("--event-uri")
	listen := "tcp://127.0.0.1:10500"
	if own := s.current.Sources.Wyoming; own != nil {
		listen = own.Listen
	} else {
		// The satellite's own address saves editing its command, if the service can listen there.
		for _, local := range []string{"tcp://127.0.0.1:", "tcp://localhost:", "unix:///run/agentd/"} {
			if strings.HasPrefix(dials, local) && (&wyoming.Config{Listen: dials}).Validate() == nil {
				listen = dials
			}
		}
		s.draft.set("sources.wyoming.listen", listen)
	}
	if dials != listen {
		s.note("Give wyoming-satellite's command the option --event-uri %s, and restart it.", listen)
	}
	if strings.HasPrefix(listen, "unix:") {
		return s.offerSocket(ctx, s.satellite.user)
	}
	return nil
}

func (s *session) planRTM(ctx context.Context) error {
	given, values := s.options.RTM, s.draft.values()
	for _, key := range []struct{ name, given, question string }{
		{"library", given.Library, "Where is Agora's libagora-rtc-sdk.so?"},
		{"app_id", given.AppID, "What is the project's App ID?"},
		{"user_id", given.UserID, "Which RTM user id shall agentd log in with? Nothing else may use it."},
		{"channel", given.Channel, ""},
		{"token_file", given.TokenFile, ""},
	} {
		path, value := "sources.rtm."+key.name, key.given
		if value == "" && key.question != "" && s.current.Sources.RTMLogin() == nil {
			var err error
			q := question{text: key.question, flag: "rtm-" + strings.ReplaceAll(key.name, "_", "-"), suggested: values[path]}
			if value, err = s.ask(ctx, q); err != nil {
				return err
			}
		}
		if value != "" {
			s.draft.set(path, value)
		}
	}
	if s.draft.values()["sources.rtm.channel"] != "" {
		return nil
	}
	s.note("agentd joins a channel when your app sends rtm.join, or once sources.rtm.channel names one: see docs/agora.md.")
	return s.offerSocket(ctx, s.host.user(cmp.Or(s.options.User, s.host.invoker)))
}

// rivalDropIn keeps a service from starting while agentd is installed. Disabling it would not do, since
// wyoming-satellite's unit requires its LED service, and masking it would stop the satellite too.
const rivalDropIn = `# Written by agentd setup: agentd drives the LEDs now. Delete this file to let the service start again.
[Unit]
ConditionPathExists=!/usr/bin/agentd
ConditionPathExists=!/usr/local/bin/agentd
`

// planRivals offers to turn off the other programs that drive the LEDs, or that listen where agentd will.
func (s *session) planRivals(ctx context.Context) error {
	cfg, err := s.draft.load()
	if driver := cfg.LEDs.Driver; err != nil || (driver == "" || driver == led.None) && cfg.Sources.Wyoming == nil {
		return err
	}
	rivals := s.host.find("2mic_service.py", "4mic_service.py", "respeaker_2mic_hat.py", "respeaker_4mic_hat.py", "HermesLedControl", "hermesLedControl")
	for _, rival := range rivals {
		if err := s.planRival(ctx, rival); err != nil {
			return err
		}
	}
	for _, other := range s.host.sharingBus(cfg.LEDs.SPI) {
		if !slices.ContainsFunc(rivals, func(r program) bool { return r.pid == other.pid || r.service.Unit != "" && r.service == other.service }) {
			s.note("%s has the LEDs' SPI bus open, which cannot be shared. Stop it, and keep it from starting.", other)
		}
	}
	return nil
}

func (s *session) planRival(ctx context.Context, rival program) error {
	manager := "system"
	if rival.service.Owner != "" {
		manager = "user"
	}
	dropIn := fmt.Sprintf("/etc/systemd/%s/%s.d/50-agentd.conf", manager, rival.service.Unit)
	if rival.pid == "" && s.host.exists(dropIn) {
		return nil
	}
	s.found("Rival", "%s drives the LEDs too", rival)
	agreed, err := false, error(nil)
	if rival.service.Unit != "" {
		agreed, err = s.offer(ctx, "Turn "+rival.service.String()+" off?", "disable-rivals", s.options.DisableRivals, rival.service.Unit)
	}
	if !agreed {
		s.note("%s and agentd will fight over the LEDs. Stop it, and keep it from starting.", rival)
		return err
	}
	planned, err := s.planFile(dropIn, []byte(rivalDropIn), "keep "+rival.service.String()+" from starting, with "+dropIn)
	if rival.pid != "" {
		if planned {
			s.steps[len(s.steps)-1].change.Rival = rival.service
		}
		// Stopping it would also stop the services that require it. A restart brings those back, and not it.
		s.planService("stop "+rival.service.String()+", which restarts any service that requires it", nil, rival.service, "restart")
		s.restart = true
	}
	return err
}

// sharingBus lists the programs, other than agentd, that have a device on the same SPI bus open.
func (h Host) sharingBus(device string) (programs []program) {
	bus, _, ok := strings.Cut(device, ".")
	if !ok {
		return nil
	}
	for _, pid := range h.pids() {
		folder := h.path("/proc/" + pid + "/fd")
		files, _ := os.ReadDir(folder) // the process may have gone
		if slices.ContainsFunc(files, func(file os.DirEntry) bool {
			target, _ := os.Readlink(folder + "/" + file.Name())
			return strings.HasPrefix(target, bus+".")
		}) {
			if p := h.process(pid); p.name != "agentd" {
				programs = append(programs, p)
			}
		}
	}
	return programs
}
