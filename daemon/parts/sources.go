package parts

import (
	"context"
	"errors"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/protocol/problem"
	"agentd/rtm/login"
	"agentd/source"
	"agentd/source/lva"
	"agentd/source/wyoming"
	"agentd/state"
)

// Sources are the optional sources, each of which is off unless it is named. The socket is always on.
type Sources struct {
	RTM     *login.Config   `yaml:"rtm"`
	Wyoming *wyoming.Config `yaml:"wyoming"`
	LVA     *lva.Config     `yaml:"lva"`
}

var sourceParts = []Part{
	sourcePart("rtm", func(s Sources) *login.Config { return s.RTM }, openLogin, login.Check),
	sourcePart("wyoming", func(s Sources) *wyoming.Config { return s.Wyoming }, wyoming.New, wyoming.Check),
	sourcePart("lva", func(s Sources) *lva.Config { return s.LVA }, lva.New, lva.Check),
}

// section is a pointer to a source's config.
type section[C any] interface {
	*C
	Validate() error
	Describe() string
}

// sourcePart makes the row of a source.
func sourcePart[C any, S section[C], T retry.Task](
	name string, pick func(Sources) S, open func(C, source.Host) T, check func(context.Context, C) (string, error),
) Part {
	return Part{
		Name:    name,
		Role:    Source,
		Changed: differ(func(c Config) S { return pick(c.Sources) }),
		Validate: func(c *Config) error {
			if pick(c.Sources) == nil {
				return nil
			}
			return setting.Under("sources."+name, pick(c.Sources).Validate())
		},
		Describe: func(c Config) string {
			if pick(c.Sources) == nil {
				return ""
			}
			return pick(c.Sources).Describe()
		},
		Open: func(c Config, host Host) retry.Task {
			if pick(c.Sources) == nil {
				return nil
			}
			return open(*pick(c.Sources), host.Host)
		},
		Check: func(ctx context.Context, c Config, daemon Daemon) (string, error) {
			if pick(c.Sources) == nil {
				return "", nil
			}
			summary, err := check(ctx, *pick(c.Sources))
			// If the daemon cannot listen, it says so itself.
			if err != nil && daemon.Current && (daemon.Status.Connected(name) || errors.Is(err, problem.WyomingCannotListen)) {
				return "the daemon is using it", nil
			}
			return summary, err
		},
	}
}

// RTMLogin is the rtm section if agentd logs in itself, and nil if the section only filters socket lines.
func (s Sources) RTMLogin() *login.Config {
	if s.RTM == nil || !s.RTM.LogsIn() {
		return nil
	}
	return s.RTM
}

// Can reports whether some configured source takes the action. wyoming-satellite takes none.
// With no source, or with an rtm section that only filters socket lines, the source is an app on the socket, which may take any.
func (c Config) Can(action state.Action) bool {
	switch s := c.Sources; {
	case s.RTM != nil && !s.RTM.LogsIn():
		return true
	case s.LVA != nil:
		return lva.Takes(action)
	case s.RTM != nil:
		return action == state.AskInterrupt
	default:
		return s.Wyoming == nil
	}
}

// openLogin gives nil for a section that only filters socket lines.
func openLogin(c login.Config, host source.Host) retry.Task {
	if !c.LogsIn() {
		return nil
	}
	return login.New(c, host)
}
