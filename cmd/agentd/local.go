package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/term"

	"agentd/internal/config"
	"agentd/internal/daemon"
	"agentd/internal/demo"
	"agentd/internal/recording"
	"agentd/internal/version"
	"agentd/led"
	"agentd/mqtt"
)

// configFlag is for commands that work on this device's own config.
type configFlag struct {
	Config string `short:"c" placeholder:"FILE" help:"The config file. Default: $$AGENTD_CONFIG, or /etc/agentd/agentd.yaml."`
}

func (f configFlag) with(use func(config.Config) error) error {
	cfg, err := config.Load(f.Config)
	if err != nil {
		return err
	}
	return use(cfg)
}

// loadOrDefault is for commands that give the same result on every machine unless they are given a file.
func loadOrDefault(path string) (config.Config, error) {
	if path == "" {
		return config.Default(), nil
	}
	return config.Load(path)
}

type runCommand struct{ configFlag }

func (c runCommand) Run(ctx context.Context) error { return daemon.Main(ctx, c.Config) }

type checkCommand struct{ configFlag }

func (c checkCommand) Run() error {
	return c.with(func(cfg config.Config) error {
		fmt.Println(cmp.Or(cfg.File, "no config file, so the defaults apply") + ": ok")
		return nil
	})
}

type demoCommand struct {
	Config string `short:"c" placeholder:"FILE" help:"Also play it on the LEDs of this config."`
}

func (c demoCommand) Run(ctx context.Context) error {
	cfg, err := loadOrDefault(c.Config)
	if err != nil {
		return err
	}
	return demo.Run(ctx, cfg.LEDs, os.Stdout, term.IsTerminal(int(os.Stdout.Fd())))
}

type replayCommand struct {
	File   string `arg:"" help:"The recording."`
	Audio  string `placeholder:"WAV" help:"What the speaker played, from the start of the recording."`
	Config string `short:"c" placeholder:"FILE" help:"Use the playback settings of this config."`
	JSON   bool   `name:"json" help:"Print each event as JSON, instead of drawing each turn."`
}

func (c replayCommand) Run(ctx context.Context) error {
	cfg, err := loadOrDefault(c.Config)
	if err != nil {
		return err
	}
	exitOnSignal(ctx)
	files := recording.Files{Recording: c.File, Audio: c.Audio, Settings: cfg.Engine(), JSON: c.JSON}
	return recording.ReplayFiles(files, os.Stdout, os.Stderr)
}

// exitOnSignal is for commands that have nothing to clean up, and may be blocked in a read.
func exitOnSignal(ctx context.Context) { context.AfterFunc(ctx, func() { os.Exit(130) }) }

type ledsCommands struct {
	Test ledsTestCommand `cmd:"" help:"Walk through each pixel, each colour and each state."`
	Off  ledsOffCommand  `cmd:"" help:"Turn the LEDs off."`
}

type ledsTestCommand struct{ configFlag }

func (c ledsTestCommand) Run(ctx context.Context) error {
	return c.with(func(cfg config.Config) error { return led.Test(ctx, cfg.LEDs, os.Stdout) })
}

type ledsOffCommand struct{ configFlag }

func (c ledsOffCommand) Run() error {
	return c.with(func(cfg config.Config) error { return led.Off(cfg.LEDs) })
}

type mqttCommands struct {
	Remove mqttRemoveCommand `cmd:"" help:"Remove this device from Home Assistant, and its retained topics from the broker."`
}

type mqttRemoveCommand struct{ configFlag }

func (c mqttRemoveCommand) Run(ctx context.Context) error {
	return c.with(func(cfg config.Config) error { return mqtt.Remove(ctx, cfg.MQTT, cfg.Device.ID) })
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(versionText())
	return err
}

func versionText() string {
	return fmt.Sprintf("agentd %s (%s, %s/%s)", version.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
