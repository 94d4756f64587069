// Command agentd shows a voice agent's state on LEDs and MQTT, and ends "speaking" when the speaker really stops.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"agentd/daemon/config"
	"agentd/internal/version"
)

// exitBadConfig is EX_CONFIG, on which systemd does not restart the service.
const exitBadConfig = 78

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	// A second signal kills a command that is slow to stop.
	context.AfterFunc(ctx, stop)

	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "agentd:", err)
	if _, bad := errors.AsType[*config.Error](err); bad {
		os.Exit(exitBadConfig)
	}
	os.Exit(1)
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "agentd",
		Short:         `Shows a voice agent's state on LEDs and MQTT, and ends "speaking" when the speaker really stops`,
		Version:       fmt.Sprintf("%s (%s, %s/%s)", version.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().String("socket", os.Getenv("AGENTD_SOCKET"), "the daemon's socket; $AGENTD_SOCKET sets this `PATH` too")
	root.AddCommand(
		setupCommand(), runCommand(), demoCommand(), sendCommand(), noticeCommand(), statusCommand(), watchCommand(),
		monitorCommand(), tapCommand(), recordCommand(), replayCommand(), checkCommand(), doctorCommand(),
		group("leds", "Preview a theme, or drive the LEDs while the daemon is stopped", ledsTestCommand(), ledsOffCommand(), ledsPreviewCommand()),
		group("mqtt", "Manage this device on the MQTT broker", mqttRemoveCommand()),
		command("version", "Print the version", cobra.NoArgs, func(*cobra.Command, []string) error {
			_, err := fmt.Println("agentd", root.Version)
			return err
		}),
	)
	return root
}

func command(use, help string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: help, RunE: run, Args: func(cmd *cobra.Command, given []string) error {
		if err := args(cmd, given); err != nil {
			return fmt.Errorf("%w; usage: %s", err, cmd.UseLine())
		}
		return nil
	}}
}

func group(use, help string, commands ...*cobra.Command) *cobra.Command {
	cmd := command(use, help, cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() })
	cmd.AddCommand(commands...)
	return cmd
}

// flag is the value of a command's string flag.
func flag(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

// exitOnSignal is for commands that have nothing to clean up, and may be blocked in a read.
func exitOnSignal(ctx context.Context) { context.AfterFunc(ctx, func() { os.Exit(130) }) }
