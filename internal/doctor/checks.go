package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"agentd/health"
	"agentd/internal/config"
	"agentd/led"
	"agentd/mqtt"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/rtm"
	"agentd/satellite"
)

// userSoundServers matches the PipeWire or PulseAudio of each logged-in user that doctor may see.
const userSoundServers = "/run/user/*/pulse/native"

// check tries one part from doctor's own process.
type check struct {
	name    string
	try     func(ctx context.Context) (summary string, err error)
	warning *health.Problem
}

func (c check) result(ctx context.Context) result {
	summary, err := c.try(ctx)
	if err != nil {
		return result{name: c.name, failures: []health.Problem{health.AsProblem(err)}}
	}
	return result{name: c.name, summary: summary, warning: c.warning}
}

// orVouched passes a failed check if the daemon is using the part all the same, as with a secret that only it can read.
func (c check) orVouched(working bool, summary string) check {
	try := c.try
	c.try = func(ctx context.Context) (string, error) {
		own, err := try(ctx)
		if err != nil && working {
			return summary, nil
		}
		return own, err
	}
	return c
}

func checkOf[T any](name string, cfg T, try func(context.Context, T) (string, error)) check {
	return check{name: name, try: func(ctx context.Context) (string, error) { return try(ctx, cfg) }}
}

func checksFor(cfg config.Config, svc service) []check {
	// A daemon on other settings says nothing about these.
	current := svc.running() && svc.status.ConfigDigest == cfg.Digest

	broker := checkOf("mqtt", cfg.MQTT, func(ctx context.Context, c mqtt.Config) (string, error) { return mqtt.Check(ctx, c, cfg.Device.ID) })
	checks := []check{
		ledsCheck(cfg.LEDs, current),
		playbackCheck(cfg.Playback, svc, userSoundServers),
		broker.orVouched(current && svc.status.MQTT.Connected, "the daemon is connected to "+svc.status.MQTT.Broker),
	}
	if c := cfg.Sources.RTM; c != nil {
		checks = append(checks, checkOf("rtm", *c, rtm.Check).orVouched(current && svc.connected("rtm"), "the daemon is logged in"))
	}
	if c := cfg.Sources.Wyoming; c != nil {
		// If the daemon cannot listen, it says so itself.
		checks = append(checks, checkOf("wyoming", *c, satellite.CheckWyoming).orVouched(current, "the daemon listens on "+c.Listen))
	}
	if c := cfg.Sources.LVA; c != nil {
		checks = append(checks, checkOf("lva", *c, satellite.CheckLVA))
	}
	return checks
}

func ledsCheck(cfg led.Config, inUse bool) check {
	return check{name: "leds", try: func(context.Context) (string, error) {
		summary, err := led.Check(cfg)
		// A daemon that lacks permission says so itself. The rest, such as a drifting SPI clock, only this check sees.
		if err != nil && inUse && (health.AsProblem(err).Code == "permission" || cfg.Driver == led.File) {
			return summary, nil
		}
		return summary, err
	}}
}

func playbackCheck(cfg monitor.Config, svc service, soundServers string) check {
	c := checkOf("playback", cfg, monitor.Check)
	if !svc.running() || !svc.system {
		return c
	}
	// Sound servers belong to users, so what doctor can hear says nothing of what the system service can.
	c.try = func(context.Context) (string, error) {
		return fmt.Sprintf("monitor %s; in use: %s (%s)", cfg.Monitor, svc.status.Playback.Monitor, svc.status.Playback.Why), nil
	}
	heard := slices.ContainsFunc(svc.status.Playback.Monitors, func(m playback.MonitorStatus) bool { return m.Heard > 0 })
	if servers, _ := filepath.Glob(soundServers); len(servers) > 0 && cfg.Monitor == playback.Auto && cfg.Pulse.Server == "" && !heard {
		c.warning = &health.Problem{
			Message: "the system service cannot hear replies that play through " + servers[0],
			Fix:     "if the voice app plays there, move to the user unit, as docs/install.md shows",
		}
	}
	return c
}
