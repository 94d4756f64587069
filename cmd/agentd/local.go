package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentd/cmd/agentd/client"
	"agentd/cmd/agentd/demo"
	"agentd/cmd/agentd/doctor"
	"agentd/daemon"
	"agentd/daemon/config"
	"agentd/daemon/parts"
	"agentd/engine/recording"
	"agentd/led"
	"agentd/led/preview"
	"agentd/mqtt"
)

// deviceCommand is a command that works on this device's own config, given the file's name.
func deviceCommand(use, help string, run func(cmd *cobra.Command, path string) error) *cobra.Command {
	cmd := command(use, help, cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return run(cmd, flag(cmd, "config")) })
	cmd.Flags().StringP("config", "c", "", "the config `FILE` (default $AGENTD_CONFIG, or "+config.DefaultPath+")")
	return cmd
}

// loadedCommand is a deviceCommand that is given the config itself.
func loadedCommand(use, help string, run func(context.Context, config.Config) error) *cobra.Command {
	return deviceCommand(use, help, func(cmd *cobra.Command, path string) error {
		cfg, err := config.Load(path)
		if err != nil {
			return err
		}
		return run(cmd.Context(), cfg)
	})
}

// givenConfig is for commands that do the same on every machine unless they are given a file.
func givenConfig(cmd *cobra.Command) (config.Config, error) {
	if path := flag(cmd, "config"); path != "" {
		return config.Load(path)
	}
	return config.Default(), nil
}

func runCommand() *cobra.Command {
	return deviceCommand("run", "Run the daemon", func(cmd *cobra.Command, path string) error {
		return daemon.Main(cmd.Context(), path, flag(cmd, "socket"))
	})
}

func checkCommand() *cobra.Command {
	return deviceCommand("check", "Validate a config and print what it means, touching no hardware", func(cmd *cobra.Command, path string) error {
		cfg, err := config.Load(config.InUse(path, flag(cmd, "socket")))
		if err != nil {
			return err
		}
		for _, warning := range cfg.Warnings {
			fmt.Fprintln(os.Stderr, "agentd: warning:", client.Plain(warning))
		}
		// The file may be for another machine, such as an image that is being built.
		if _, err := cfg.Device.ReadID(); err != nil {
			fmt.Fprintln(os.Stderr, "agentd: warning: on this machine,", client.Plain(err.Error()))
		}
		verdict := cmp.Or(strings.Join(cfg.Files, ", "), "no config file, so the defaults apply") + ": ok"
		for _, line := range append([]string{verdict}, parts.Describe(cfg.Config)...) {
			if _, err := fmt.Println(client.Plain(line)); err != nil {
				return err
			}
		}
		return nil
	})
}

func doctorCommand() *cobra.Command {
	return deviceCommand("doctor", "Check this device, and say how to fix what fails", func(cmd *cobra.Command, path string) error {
		return doctor.Run(cmd.Context(), path, flag(cmd, "socket"), os.Stdout)
	})
}

func ledsTestCommand() *cobra.Command {
	return loadedCommand("test", "Walk through each pixel, each colour and each state", func(ctx context.Context, cfg config.Config) error {
		return led.Test(ctx, cfg.LEDs, os.Stdout)
	})
}

func ledsOffCommand() *cobra.Command {
	return loadedCommand("off", "Turn the LEDs off", func(_ context.Context, cfg config.Config) error { return led.Off(cfg.LEDs) })
}

func ledsPreviewCommand() *cobra.Command {
	cmd := command("preview FILE", "Draw every look of a theme as a PNG picture", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		cfg, err := givenConfig(cmd)
		if err != nil {
			return err
		}
		return preview.WriteFile(args[0], cfg.LEDs, flag(cmd, "theme"))
	})
	cmd.Flags().StringP("config", "c", "", "use the theme of this config `FILE`")
	cmd.Flags().String("theme", "", "draw this built-in theme `NAME`, under the config's own changes")
	return cmd
}

func mqttRemoveCommand() *cobra.Command {
	return loadedCommand("remove", "Remove this device from Home Assistant, and its retained topics from the broker",
		func(ctx context.Context, cfg config.Config) error {
			id, err := cfg.Device.ReadID()
			if err != nil {
				return err
			}
			return mqtt.Remove(ctx, cfg.MQTT, id)
		})
}

func demoCommand() *cobra.Command {
	cmd := command("demo", "Play a short conversation through the real daemon", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		cfg, err := givenConfig(cmd)
		if err != nil {
			return err
		}
		return demo.Run(cmd.Context(), cfg.LEDs, os.Stdout, term.IsTerminal(int(os.Stdout.Fd())))
	})
	cmd.Flags().StringP("config", "c", "", "also play it on the LEDs of this config `FILE`")
	return cmd
}

func replayCommand() *cobra.Command {
	var files recording.Files
	cmd := command("replay FILE", "Run a recording again in virtual time", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		cfg, err := givenConfig(cmd)
		if err != nil {
			return err
		}
		exitOnSignal(cmd.Context())
		files.Recording, files.Settings = args[0], cfg.Engine()
		return recording.ReplayFiles(files, os.Stdout, os.Stderr)
	})
	cmd.Flags().StringVar(&files.Audio, "audio", "", "a `WAV` of what the speaker played, from the start of the recording")
	cmd.Flags().StringP("config", "c", "", "use the playback and button settings of this config `FILE`")
	cmd.Flags().BoolVar(&files.JSON, "json", false, "print each event as JSON, instead of drawing each turn")
	return cmd
}
