package wyoming

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"agentd/internal/socketfile"
	"agentd/protocol/problem"
)

// keepAlive lets the kernel notice a satellite on another machine that lost power, at no cost in wake-ups.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3}

func listen(ctx context.Context, cfg Config) (net.Listener, error) {
	network, address := cfg.endpoint()
	if network == "unix" {
		return socketfile.Listen(address)
	}
	return (&net.ListenConfig{KeepAliveConfig: keepAlive}).Listen(ctx, network, address)
}

func listenProblem(cfg Config, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return problem.WyomingAddressInUse.With(cfg.Listen)
	}
	return problem.WyomingCannotListen.With(cfg.Listen, err.Error())
}

// Check tells whether the address can be listened on, or already is. It does not disturb a running daemon.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	taken, err := isTaken(ctx, cfg)
	switch {
	case err != nil:
		return "", listenProblem(cfg, err)
	case taken:
		return cfg.Listen + " has a listener; `agentd status` reports a problem if it is not agentd", nil
	}
	return cfg.Listen + " is free for agentd to listen on", nil
}

func isTaken(ctx context.Context, cfg Config) (bool, error) {
	if network, address := cfg.endpoint(); network == "unix" {
		return socketfile.Taken(address)
	}
	listener, err := listen(ctx, cfg)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return true, nil
	case err != nil:
		return false, err
	}
	return false, listener.Close()
}
