package main

import (
	"context"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentd/cmd/agentd/client"
	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/internal/rawio"
	"agentd/playback"
	"agentd/playback/tap"
	"agentd/state"
)

// clientCommand is a command that is given a connection to the daemon.
func clientCommand(use, help string, args cobra.PositionalArgs, run func(context.Context, *net.UnixConn, []string) error) *cobra.Command {
	return command(use, help, args, func(cmd *cobra.Command, args []string) error {
		conn, err := config.Dial(flag(cmd, "socket"))
		if err != nil {
			return err
		}
		defer conn.Close()
		return run(cmd.Context(), conn, args)
	})
}

// reportCommand is a clientCommand that prints either for people or as JSON.
func reportCommand(use, help, jsonHelp string, report func(context.Context, *net.UnixConn, bool, io.Writer) error) *cobra.Command {
	var asJSON bool
	cmd := clientCommand(use, help, cobra.NoArgs, func(ctx context.Context, conn *net.UnixConn, _ []string) error {
		return report(ctx, conn, asJSON, os.Stdout)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonHelp)
	return cmd
}

func statusCommand() *cobra.Command {
	return reportCommand("status", "Show the state, and the health of every part", "print one JSON object", client.Status)
}

func watchCommand() *cobra.Command {
	return reportCommand("watch", "Follow events", "print each event as a line of JSON", client.Watch)
}

func sendCommand() *cobra.Command {
	return clientCommand("send [JSON...]", "Send messages to the daemon, from the arguments or else stdin", cobra.ArbitraryArgs,
		func(ctx context.Context, conn *net.UnixConn, messages []string) error {
			exitOnSignal(ctx)
			var inputs []io.Reader
			for _, message := range messages {
				inputs = append(inputs, strings.NewReader(message))
			}
			if len(inputs) == 0 {
				inputs = append(inputs, os.Stdin)
			}
			return client.Send(conn, inputs, os.Stdout, os.Stderr)
		})
}

func noticeCommand() *cobra.Command {
	var notice client.NoticeFlags
	var wait time.Duration
	cmd := command("notice ID", "Show a notice on the LEDs, or clear it", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		line, err := notice.Line(args[0])
		if err != nil {
			return err
		}
		exitOnSignal(cmd.Context())
		conn, err := client.Await(cmd.Context(), wait, func() (*net.UnixConn, error) { return config.Dial(flag(cmd, "socket")) })
		if err != nil {
			return err
		}
		defer conn.Close()
		return client.Notice(conn, line)
	})
	cmd.Example = "  agentd notice booting\n  agentd notice updating --progress 40%\n" +
		"  agentd notice doorbell --pattern blink --color magenta --seconds 10\n  agentd notice --clear booting"
	flags := cmd.Flags()
	flags.StringVar(&notice.Pattern, "pattern", "", "the `PATTERN`: "+strings.Join(state.NoticePatterns(), ", "))
	flags.StringVar(&notice.Color, "color", "", "the `COLOR`, as a name or six hex digits")
	flags.StringVar(&notice.Progress, "progress", "", "draw an arc of this `SHARE`, from 0 to 1 or as a percentage")
	flags.StringVar(&notice.Seconds, "seconds", "", "end after `N` seconds, instead of when it is cleared")
	flags.IntVar(&notice.Priority, "priority", 0, "the notice with the highest `N` is shown, and the newest among equals")
	flags.BoolVar(&notice.Clear, "clear", false, "clear the notice")
	flags.DurationVar(&wait, "wait", 5*time.Second, "how long to wait for a daemon that is not up yet")
	return cmd
}

func recordCommand() *cobra.Command {
	return clientCommand("record FILE", "Record inputs and audio levels, with no tokens, words or audio", cobra.ExactArgs(1),
		func(ctx context.Context, conn *net.UnixConn, args []string) error {
			return client.Record(ctx, conn, args[0], os.Stderr)
		})
}

func tapCommand() *cobra.Command {
	var format playback.Format
	cmd := command("tap", "Read the speaker's PCM on stdin, and report its level to the daemon", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		format.Encoding = playback.Encoding(flag(cmd, "format"))
		// With a processor to spare, Go's runtime wakes dozens of times during each blocking read.
		runtime.GOMAXPROCS(1)
		rawio.UseKernelTimers()
		return tap.Run(cmd.Context(), os.Stdin, format, func() (net.Conn, error) { return socket.DialMonitor(flag(cmd, "socket")) })
	})
	cmd.Flags().IntVar(&format.Rate, "rate", 48000, "frames a second")
	cmd.Flags().IntVar(&format.Channels, "channels", 2, "channels in a frame")
	cmd.Flags().String("format", "S16_LE", "the sample format, by ALSA's name")
	return cmd
}
