// Command agentd shows a voice agent's state on LEDs and MQTT, and ends "speaking" when the speaker really stops.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"agentd/internal/config"
)

// exitBadConfig is EX_CONFIG, on which systemd does not restart the service.
const exitBadConfig = 78

type commands struct {
	Run     runCommand     `cmd:"" help:"Run the daemon."`
	Demo    demoCommand    `cmd:"" help:"Play a short conversation through the real daemon."`
	Send    sendCommand    `cmd:"" help:"Send JSON messages to the daemon, from the arguments or stdin."`
	Status  statusCommand  `cmd:"" help:"Show the state, and the health of every part."`
	Watch   watchCommand   `cmd:"" help:"Follow events."`
	Tap     tapCommand     `cmd:"" help:"Read the speaker's PCM on stdin, and report its level to the daemon."`
	Record  recordCommand  `cmd:"" help:"Record inputs and audio levels, with no tokens, words or audio."`
	Replay  replayCommand  `cmd:"" help:"Run a recording again in virtual time."`
	Check   checkCommand   `cmd:"" help:"Validate a config, touching no hardware."`
	LEDs    ledsCommands   `cmd:"" name:"leds" help:"Drive the LEDs while the daemon is stopped."`
	MQTT    mqttCommands   `cmd:"" name:"mqtt" help:"Manage this device on the MQTT broker."`
	Version versionCommand `cmd:"" help:"Print the version."`

	Socket      string           `env:"AGENTD_SOCKET" placeholder:"PATH" help:"The socket at which to find the daemon."`
	VersionFlag kong.VersionFlag `name:"version" hidden:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	// A second signal kills a command that is slow to stop.
	context.AfterFunc(ctx, stop)

	var cli commands
	parsed := kong.Parse(&cli,
		kong.Name("agentd"),
		kong.Description(`Shows a voice agent's state on LEDs and MQTT, and ends "speaking" when the speaker really stops.`),
		kong.ShortUsageOnError(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": versionText()},
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	err := parsed.Run(socketPath(cli.Socket))
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "agentd:", err)
	if _, bad := errors.AsType[*config.Error](err); bad {
		os.Exit(exitBadConfig)
	}
	os.Exit(1)
}
