package doctor

import (
	"context"

	"agentd/daemon/config"
	"agentd/internal/health"
	"agentd/led"
	"agentd/mqtt"
	"agentd/rtm/login"
	"agentd/source/lva"
	"agentd/source/wyoming"
)

// check tries one part from doctor's own process.
type check struct {
	name string
	try  func(ctx context.Context) (summary string, err error)
}

func (c check) result(ctx context.Context) result {
	summary, err := c.try(ctx)
	if err != nil {
		return result{name: c.name, failures: []health.Problem{health.AsProblem(err)}}
	}
	return result{name: c.name, summary: summary}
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
		checks = append(checks, checkOf("rtm", *c, login.Check).orVouched(current && svc.connected("rtm"), "the daemon is logged in"))
	}
	if c := cfg.Sources.Wyoming; c != nil {
		// If the daemon cannot listen, it says so itself.
		checks = append(checks, checkOf("wyoming", *c, wyoming.Check).orVouched(current, "the daemon listens on "+c.Listen))
	}
	if c := cfg.Sources.LVA; c != nil {
		checks = append(checks, checkOf("lva", *c, lva.Check))
	}
	if svc.running() {
		checks = append(checks, sourcesCheck(svc))
	}
	return checks
}

func sourcesCheck(svc service) check {
	return check{name: "sources", try: func(context.Context) (string, error) {
		if svc.status.SourceSeen {
			return "a source has sent events", nil
		}
		return "", &health.Problem{
			Message: "no source has ever sent an event, so nothing would light the LEDs",
			Fix:     setupCommand + "; if you have run that, start the voice app and talk to it once",
		}
	}}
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
