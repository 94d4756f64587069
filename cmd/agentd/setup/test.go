package setup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentd/internal/retry"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

const (
	// startPatience is how long a monitor gets to connect, and a restarted app to open its card.
	startPatience = 10 * time.Second
	// earlyMargin is how much sooner than the player's exit the light may stop: a player takes a while to close its device.
	earlyMargin = 500 * time.Millisecond
	// lateMargin is the longest that anything but the voice may hold the light.
	lateMargin = 3 * time.Second
)

// finish runs the test, and restarts the app around it, which also frees a card that the app holds for itself.
func (s *session) finish(ctx context.Context) error {
	if !s.speaker.restartHolder {
		return s.test(ctx)
	}
	app := s.speaker.holder.service
	err := s.host.systemctl(ctx, app, "stop")
	if err == nil {
		err = s.test(ctx)
	}
	// Not even Ctrl-C may leave the app stopped.
	if err := errors.Join(err, s.host.systemctl(context.WithoutCancel(ctx), app, "start")); err != nil || s.options.NoTest {
		return err
	}
	var holder program
	switch reopened := poll(ctx, func() bool { holder = s.host.cardHolder(); return holder.pid != "" }); {
	case !reopened:
		s.note("%s has not opened the card again yet. Once it has, run setup again to see that it is heard.", app)
	case !s.host.usesPlugin(holder):
		return fmt.Errorf("agentd cannot hear %s, because %s", app, strings.TrimSuffix(s.otherRoute(), "."))
	default:
		s.say("%s has restarted, and plays through agentd's plugin.", app)
	}
	return nil
}

// poll waits up to startPatience for a condition.
func poll(ctx context.Context, condition func() bool) bool {
	for deadline := time.Now().Add(startPatience); !condition(); {
		if time.Now().After(deadline) || !retry.Sleep(ctx, 100*time.Millisecond) {
			return false
		}
	}
	return true
}

// test plays the sentence, and fails unless the light followed it.
func (s *session) test(ctx context.Context) error {
	if choice := s.current.Playback.Monitor; s.options.NoTest {
		return nil
	} else if choice == playback.None || choice == playback.Player {
		s.note("No sentence was played, because playback.monitor is %s.", choice)
		return nil
	}
	before, err := s.awaitReady(ctx)
	if err != nil {
		return err
	}
	s.speaker.user = s.host.user(s.speaker.user.name) // with the groups that they have just joined
	player, err := s.player(ctx)
	if err != nil {
		return err
	}
	s.say("")
	s.say("Playing a sentence with %s, as %s. Watch the light.", strings.Join(player.Args, " "), s.speaker.user.name)
	turn, err := s.host.playTurn(ctx, player)
	if ctx.Err() != nil {
		return errors.New("the test was stopped")
	}
	if err != nil {
		return s.explainSilence(before, err)
	}
	after, err := s.host.status(ctx)
	if err != nil {
		return err
	}
	s.say("The server stopped at %.2f s.", turn.server.Seconds())
	s.say("The sound stopped at  %.2f s.", turn.sound.Seconds())
	s.say("The light stopped at  %.2f s.", turn.light.Seconds())
	for _, problem := range after.Problems {
		if !strings.HasPrefix(problem.Part, "playback") {
			s.note("%s: %s", problem.Part, &problem)
		}
	}
	return s.judge(turn, before, after)
}

// awaitReady waits for a real turn to end, and for the sound server's monitor to connect. Without it, the test says why.
func (s *session) awaitReady(ctx context.Context) (status protocol.Status, err error) {
	poll(ctx, func() bool {
		status, err = s.host.status(ctx)
		return err == nil && !status.State.State.Busy() && (s.speaker.stack == bareALSA || status.Playback.Of(playback.Pulse).Ready)
	})
	if err != nil {
		return status, fmt.Errorf("%w; see why with: sudo journalctl -u agentd -n 30", err)
	}
	if status.State.State.Busy() {
		return status, fmt.Errorf("the test cannot run while the agent is %s; run setup again when it is idle", status.State.State)
	}
	return status, nil
}

// explainSilence deals with a sentence that could not be played.
func (s *session) explainSilence(status protocol.Status, err error) error {
	holder := s.speaker.holder
	switch {
	case holder.pid == "" || s.speaker.restartHolder || !strings.Contains(err.Error(), "busy"):
		return fmt.Errorf("the sentence could not be played: %w", err)
	case s.host.usesPlugin(holder) && status.Playback.Of(playback.Tap).Ready:
		s.say("The sentence cannot play, because %s holds the card for itself.", holder)
		s.say("That app plays through agentd's plugin, and the plugin is connected, so its replies will be heard.")
		return nil
	}
	return fmt.Errorf("the sentence cannot play, because %s holds the card for itself; stop it, run `sudo agentd setup` again, and then start it", holder)
}

func (s *session) judge(turn turn, before, after protocol.Status) error {
	monitor := after.Playback.Monitor
	heard := turn.endedBy == state.ByStream || turn.endedBy == state.BySilence
	if s.speaker.routed && s.current.Playback.Monitor == playback.Auto {
		// The card's status hears a player that closes it, but would not hear an app that holds it open.
		heard = heard && after.Playback.Of(playback.Tap).Heard > before.Playback.Of(playback.Tap).Heard
	}
	switch {
	case !heard:
		return fmt.Errorf("agentd did not hear the sentence; %s", s.deafnessFix(after))
	case turn.light < turn.sound-earlyMargin:
		return fmt.Errorf("the %s monitor lost the sentence before its end; stop any other sound, and run setup again", monitor)
	case turn.light > turn.sound+lateMargin:
		return fmt.Errorf("the %s monitor went on hearing sound after the sentence; stop any other sound, and run setup again", monitor)
	}
	s.say("The %s monitor heard it, so the light follows the speaker.", monitor)
	return nil
}

func (s *session) deafnessFix(status protocol.Status) string {
	u := s.speaker.user
	switch choice := s.current.Playback.Monitor; {
	case choice != playback.Auto:
		return fmt.Sprintf("playback.monitor is %s in the config, so remove that line and run setup again", choice)
	case s.speaker.stack == systemServer:
		return "let it into PulseAudio with: sudo adduser agentd pulse-access && sudo systemctl restart agentd"
	case s.host.lacksGroup(u, "audio"):
		return fmt.Sprintf("let %s reach it with: sudo adduser %[1]s audio && sudo reboot", u.name)
	case s.speaker.stack == userServer && !status.Playback.Of(playback.Pulse).Ready:
		return fmt.Sprintf("%s's monitor is not connected: reboot and run setup again, or see why with: sudo journalctl _SYSTEMD_USER_UNIT=agentd-monitor.service", u.name)
	case s.speaker.stack == userServer:
		return "check that the speaker is not muted, and that playback.pulse in the config does not name another sink or application"
	case !s.speaker.routed:
		return "route the app's device through the plugin with: sudo agentd setup --route default"
	}
	return fmt.Sprintf("%s does not lead through the plugin: look for your own definition of it in %s/.asoundrc, or reinstall agentd", s.speaker.device, u.home)
}
