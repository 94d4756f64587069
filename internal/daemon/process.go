package daemon

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"agentd/internal/config"
	"agentd/internal/logging"
	"agentd/internal/socket"
	"agentd/systemd"
)

// Main is the whole of `agentd run`: it takes over the process, and serves until ctx ends.
func Main(ctx context.Context, configPath string) error {
	// The work is small and passes from goroutine to goroutine, which is quickest on one thread.
	runtime.GOMAXPROCS(1)
	// The live heap is a few hundred KiB, so collecting often is cheap, and keeps megabytes from staying resident.
	debug.SetGCPercent(25)
	// A log reader that goes away must not take the daemon with it.
	signal.Ignore(syscall.SIGPIPE)
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)

	load := func() (config.Config, error) { return config.Load(configPath) }
	cfg, err := load()
	if err != nil {
		return err
	}
	listener, err := listen(cfg.Socket)
	if err != nil {
		return err
	}
	log, flush := logging.New(os.Stderr)
	defer flush()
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
