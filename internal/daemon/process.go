package daemon

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"agentd/internal/config"
	"agentd/internal/logging"
	"agentd/internal/socket"
	"agentd/systemd"
)

// Main is the whole of `agentd run`: it takes over the process, and serves until ctx ends.
// The socket path applies if the config names none.
func Main(ctx context.Context, configPath, socketPath string) error {
	tuneRuntime()
	// A log reader that goes away must not take the daemon with it.
	signal.Ignore(syscall.SIGPIPE)
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)

	load := func() (config.Config, error) { return config.Load(configPath) }
	cfg, err := load()
	if err != nil {
		return err
	}
	listener, err := listen(cmp.Or(cfg.Socket, socketPath))
	if err != nil {
		return err
	}
	log, flush := logging.New(os.Stderr)
	defer flush()
	time.AfterFunc(startupSettled, releaseStartupMemory)
	Run(ctx, Options{Config: cfg, Listener: listener, Log: log, Reload: reload, Load: load})
	return nil
}

// listen takes the socket that systemd passed, unless the config names another.
func listen(path string) (net.Listener, error) {
	activated, err := systemd.Listener()
	if err != nil {
		return nil, err
	}
	if activated != nil {
		if path == "" || path == activated.Addr().String() {
			return activated, nil
		}
		activated.Close()
	}
	return socket.Listen(cmp.Or(path, socket.DefaultPath()))
}
