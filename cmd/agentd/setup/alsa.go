package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agentd/configs"
)

const (
	alsaFolder = "/etc/alsa/conf.d/"

	routeDefault = "default"
	routePlughw  = "plughw"
)

func routePath(route string) string { return alsaFolder + "99-agentd-" + route + ".conf" }

// route is the device that already leads through the plugin, or "".
func (h Host) route() string {
	for _, route := range []string{routeDefault, routePlughw} {
		if h.exists(routePath(route)) {
			return route
		}
	}
	return ""
}

// cardHolder is the program that has a card open for playback, other than a sound server.
func (h Host) cardHolder() program {
	if h.image {
		return program{}
	}
	for _, status := range h.glob("/proc/asound", "card[0-9]*/pcm*p/sub*/status") {
		if owner := field(h.text(status), "owner_pid", ":"); owner != "" {
			if p := h.process(owner); p.pid != "" && !slices.Contains([]string{"pipewire", "pulseaudio", "wireplumber"}, p.name) {
				return p
			}
		}
	}
	return program{}
}

func (h Host) usesPlugin(p program) bool {
	return p.pid != "" && strings.Contains(h.text("/proc/"+p.pid+"/maps"), "libasound_module_pcm_agentd.so")
}

// appDevice is the hw: or plughw: device that the app's command line names for its speaker, or "".
func (s *session) appDevice() string {
	return cmp.Or(speakerDevice(s.speaker.holder.command), speakerDevice(s.satellite.command))
}

func speakerDevice(command string) string {
	words := strings.FieldsFunc(command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"/`, r) })
	option := ""
	for _, word := range words {
		if strings.HasPrefix(word, "--") {
			option, word, _ = strings.Cut(word, "=")
		}
		isMicrophone := program{command: option}.mentions("mic", "input", "capture", "record")
		if !isMicrophone && (strings.HasPrefix(word, "hw:") || strings.HasPrefix(word, "plughw:")) {
			return word
		}
	}
	return ""
}

// firstOutput is the plughw: device to test with when the app's own is not known: one that is in use, or else the first.
func (h Host) firstOutput() string {
	device := ""
	for _, status := range h.glob("/proc/asound", "card[0-9]*/pcm*p/sub0/status") {
		var card, pcm int
		if _, err := fmt.Sscanf(status, "/proc/asound/card%d/pcm%dp", &card, &pcm); err == nil && (device == "" || field(h.text(status), "owner_pid", ":") != "") {
			device = fmt.Sprintf("plughw:%d,%d", card, pcm)
		}
	}
	return cmp.Or(device, "plughw:0")
}

func (s *session) planALSA(ctx context.Context) error {
	holder, named := s.speaker.holder, s.appDevice()
	switch {
	case holder.pid != "":
		s.found("Sound", "ALSA, with the card held open by %s", holder)
	case named != "":
		s.found("Sound", "ALSA, where the app plays to %s", named)
	case !strings.EqualFold(s.options.Route, none):
		s.found("Sound", "ALSA")
	}
	if len(s.host.glob("/run/user", "*/pipewire-0")) > len(s.host.glob("/run/user", "*/pulse/native")) && !s.host.image {
		s.note("If the app plays through PipeWire, agentd needs its PulseAudio side to hear it: sudo apt install pipewire-pulse")
	}
	current, suggestion := s.host.route(), routeDefault
	switch {
	case current == "" && s.host.usesPlugin(holder):
		suggestion = none // it plays to the device agentd
	case named != "":
		suggestion = routePlughw
	}
	route, err := s.choose(ctx, question{
		text: "Which ALSA device does the voice app play to? agentd will measure what passes through it.",
		flag: "route", given: s.options.Route, choices: []string{routeDefault, routePlughw, none},
	}, current, suggestion)
	if err != nil {
		return err
	}
	if err := s.planRoute(route); err != nil {
		return err
	}
	switch s.speaker.device, s.speaker.routed = routeDefault, route != none; {
	case route == routePlughw && named != "":
		s.speaker.device = "plug" + strings.TrimPrefix(named, "plug")
	case route == routePlughw:
		s.speaker.device = s.host.firstOutput()
	case route == none && s.host.usesPlugin(holder) && current == "":
		s.speaker.device, s.speaker.routed = "agentd", true
	case route == none:
		return nil
	}
	if id, _ := s.host.group("audio"); !slices.Contains(holder.groups, fmt.Sprint(id)) {
		if _, err := s.offerGroup(ctx, s.speaker.user, "audio", "so that their sound's level can reach agentd"); err != nil {
			return err
		}
	}
	return s.planApp(ctx, route != cmp.Or(current, none), named)
}

// planRoute plans for the chosen route's file to be the only one.
func (s *session) planRoute(chosen string) error {
	for _, route := range []string{routeDefault, routePlughw} {
		var content []byte
		var err error
		text := "remove " + routePath(route)
		if route == chosen {
			if s.host.exists(routePath(route)) {
				continue // the user may have adapted it
			}
			text = fmt.Sprintf("route ALSA's %s through agentd's plugin, with %s", route, routePath(route))
			content, err = configs.ALSA.ReadFile("alsa/route-" + route + ".conf")
		}
		if err == nil {
			_, err = s.planFile(routePath(route), content, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// planApp sees to an app that will not be heard as it runs now, since ALSA reads its config when a program starts.
func (s *session) planApp(ctx context.Context, rerouted bool, named string) (err error) {
	holder := s.speaker.holder
	switch {
	case strings.HasPrefix(named, "hw:"):
		s.note("The voice app opens %s, which no route can reach. Change that to plug%[1]s in its command, and restart it.", named)
	case holder.pid == "" && rerouted && !s.host.image:
		s.note("If the voice app is running, restart it, so that it takes the new route.")
	case holder.pid == "" || s.host.usesPlugin(holder) && !rerouted:
	default:
		if holder.service.Unit != "" {
			text := fmt.Sprintf("%s is only heard after a restart. Restart it?", holder.service)
			s.speaker.restartHolder, err = s.offer(ctx, text, "restart-app", s.options.RestartApp, holder.service.Unit)
		}
		if s.speaker.restartHolder {
			// finish does it, around the test.
			s.steps = append(s.steps, step{text: "restart " + holder.service.String(), do: func(context.Context) error { return nil }})
		} else {
			s.note("agentd cannot hear %s until you restart it. If you already have, %s", holder, s.otherRoute())
		}
	}
	return err
}

// otherRoute is the advice for an app that was started with the route in place, and still goes around it.
func (s *session) otherRoute() string {
	other := routePlughw
	if s.speaker.device != routeDefault {
		other = routeDefault
	}
	return fmt.Sprintf("it plays to another device: try `sudo agentd setup --route %s`, or set its output device to agentd.", other)
}
