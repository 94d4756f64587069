package main

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"agentd/daemon/socket"
	"agentd/internal/logging"
	"agentd/playback/relay"
)

func monitorCommand() *cobra.Command {
	return command("monitor", "Follow this user's sound server, and report its levels to the daemon", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		// It mostly sleeps and keeps little, so one thread and an early collector cost the least.
		runtime.GOMAXPROCS(1)
		debug.SetGCPercent(25)
		log, flush := logging.New(os.Stderr)
		defer flush()
		relay.Run(cmd.Context(), cmp.Or(flag(cmd, "socket"), socket.MonitorPath), log)
		return nil
	})
}
