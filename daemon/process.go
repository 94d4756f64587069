package daemon

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"agentd/daemon/config"
	"agentd/internal/logging"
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
	listeners, err := listen(cmp.Or(cfg.Socket, socketPath))
	if err != nil {
		return err
	}
	defer announceConfig(listeners, cfg.File)()
	log, flush := logging.New(os.Stderr)
	defer flush()
	Run(ctx, Options{Config: cfg, Listeners: listeners, Log: log, Reload: reload, Load: load})
	return nil
}
