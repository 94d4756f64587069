package main

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"agentd/cmd/agentd/setup"
)

func setupCommand() *cobra.Command {
	var options setup.Options
	cmd := command("setup", "Set this device up, and test that the light follows the speaker", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		var host setup.Host
		var err error
		if cmd.Flags().Changed("root") {
			host, err = setup.Image(flag(cmd, "root"))
		} else {
			host, err = setup.Device(flag(cmd, "socket"))
		}
		if err != nil {
			return err
		}
		return setup.Run(cmd.Context(), host, options, os.Stdin, os.Stdout)
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	// A question's flag has three states: yes, no, and not given.
	answer := func(value **bool, name, help string) {
		flags.BoolFunc(name, help+"; =false declines", func(text string) error {
			agreed, err := strconv.ParseBool(text)
			*value = &agreed
			return err
		})
	}
	flags.BoolVarP(&options.Yes, "yes", "y", false, "ask nothing, and take what was found")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&options.Undo, "undo", false, "take back what setup has changed")
	flags.BoolVar(&options.NoTest, "no-test", false, "play no sentence, and save a broker that cannot be reached")
	flags.String("root", "", "set up the image whose tree is in `DIR`, instead of this machine")
	flags.StringVar(&options.Board, "board", "", "the `NAME` or file of the board with the LEDs, gpio for LEDs on pins of their own, or none")
	flags.StringVar(&options.Pins, "pins", "", "for gpio: one LED's pin, or the `PINS` for listening, thinking and speaking, as in GPIO17,GPIO27,GPIO22")
	flags.StringVar(&options.Source, "source", "", "the `NAME` of what reports the agent's state: lva, wyoming, rtm or app")
	flags.StringVar(&options.Broker, "broker", "", "the MQTT broker's `URL`, or off")
	flags.StringVar(&options.Username, "username", "", "the `NAME` to log in to the broker with")
	flags.StringVar(&options.PasswordFile, "password-file", "", "a `FILE` that holds the broker's password")
	flags.StringVar(&options.Route, "route", "", "the ALSA `DEVICE` that the app plays to: default, plughw or none")
	flags.StringVar(&options.User, "user", "", "the `NAME` of the user whom the voice app runs as")
	answer(&options.SPI, "spi", "turn SPI on if the LEDs need it")
	answer(&options.DisableRivals, "disable-rivals", "turn off other services that drive the LEDs")
	answer(&options.DisableUserDaemon, "disable-user-daemon", "move from a user's agentd.service to the system's")
	answer(&options.Group, "group", "add users to the groups that they need")
	answer(&options.Linger, "linger", "start the user's sound server at boot")
	answer(&options.RestartApp, "restart-app", "restart the service that holds the sound card")
	flags.StringVar(&options.RTM.Library, "rtm-library", "", "the `PATH` of Agora's libagora-rtc-sdk.so")
	flags.StringVar(&options.RTM.AppID, "rtm-app-id", "", "the Agora project's App `ID`")
	flags.StringVar(&options.RTM.UserID, "rtm-user-id", "", "the user `ID` that agentd logs in to RTM with")
	flags.StringVar(&options.RTM.Channel, "rtm-channel", "", "the `NAME` of the agent's channel")
	flags.StringVar(&options.RTM.TokenFile, "rtm-token-file", "", "the `PATH` on the device of a file that holds the RTM token")
	return cmd
}
