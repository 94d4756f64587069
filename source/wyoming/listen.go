package wyoming

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"agentd/internal/health"
	"agentd/internal/socketfile"
)

// keepAlive lets the kernel notice a satellite on another machine that lost power, at no cost in wake-ups.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3}

func (c *Config) listen(ctx context.Context) (net.Listener, error) {
	network, address := c.endpoint()
	if network == "unix" {
		return socketfile.Listen(address)
	}
	return (&net.ListenConfig{KeepAliveConfig: keepAlive}).Listen(ctx, network, address)
}

func (c *Config) problem(err error) error {
	problem := &health.Problem{
		Code:    "cannot_listen",
		Message: fmt.Sprintf("cannot listen on %s: %v", c.Listen, err),
		Fix:     "set sources.wyoming.listen, and the satellite's --event-uri, to tcp://127.0.0.1:10500",
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		problem.Code = "address_in_use"
		problem.Message = c.Listen + " is taken, often by the satellite's own LED service"
		problem.Fix = "find its owner with `sudo ss -ltxp` and stop it, or choose another sources.wyoming.listen"
	}
	return problem
}

// Check tells whether the address can be listened on, or already is. It does not disturb a running daemon.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	taken, err := cfg.taken(ctx)
	switch {
	case err != nil:
		return "", cfg.problem(err)
	case taken:
		return cfg.Listen + " has a listener; `agentd status` reports a problem if it is not agentd", nil
	}
	return cfg.Listen + " is free for agentd to listen on", nil
}

func (c *Config) taken(ctx context.Context) (bool, error) {
	if network, address := c.endpoint(); network == "unix" {
		return socketfile.Taken(address)
	}
	listener, err := c.listen(ctx)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return true, nil
	case err != nil:
		return false, err
	}
	return false, listener.Close()
}
