// Package demo plays a short conversation, a timer, the volume and notices through the real daemon, with nothing installed.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"agentd/daemon"
	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/internal/retry"
	"agentd/led"
	"agentd/playback"
	"agentd/playback/tap"
)

// Run plays the conversation on out, and on the given LEDs. With terminal set, it uses colour and draws the LEDs.
func Run(ctx context.Context, leds led.Config, out io.Writer, terminal bool) error {
	dir, err := os.MkdirTemp("", "agentd-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	mqttBroker, err := startRelay()
	if err != nil {
		return err
	}
	defer mqttBroker.Close()
	url := mqttBroker.url()

	view := &screen{out: out, terminal: terminal}
	subscriber, err := subscribe(url, view)
	if err != nil {
		return err
	}
	defer subscriber.Disconnect(100)

	cfg := config.Default()
	cfg.Device.ID = "demo"
	cfg.Socket, cfg.StateDir = filepath.Join(dir, "agentd.sock"), dir
	cfg.LEDs, cfg.MQTT.Broker, cfg.Playback.Monitor = leds, url, playback.Tap
	if err := cfg.MQTT.Validate(); err != nil {
		return err
	}
	fmt.Fprintf(out, "The real daemon, fed by a scripted server and a synthetic voice.\nMQTT lines are what a subscriber to %s receives from %s.\n", eventTopic, url)
	if err := converse(ctx, cfg, view); err != nil {
		return err
	}
	view.end(`The server only guesses when a reply is done. agentd ended "speaking" when the speaker did.`)
	return nil
}

func converse(ctx context.Context, cfg config.Config, view *screen) error {
	listener, err := socket.Listen(cfg.Socket)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	start := view.begin()
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	running.Go(func() {
		daemon.Run(ctx, daemon.Options{Config: cfg, Listeners: []socket.Listener{{Listener: listener}}, Log: log, View: view})
	})

	dial := func() (net.Conn, error) { return net.Dial("unix", cfg.Socket) }
	pcm, voice := io.Pipe()
	running.Go(func() { playVoice(ctx, start, voice) })
	running.Go(func() {
		format := playback.Format{Rate: sampleRate, Channels: 1, Encoding: playback.S16LE}
		pcm.CloseWithError(tap.Run(ctx, pcm, format, dial))
	})

	conn, err := dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, cue := range script() {
		if !retry.Sleep(ctx, time.Until(start.Add(cue.at))) {
			return nil
		}
		view.say(cue.who, cue.note)
		for _, line := range cue.lines {
			if _, err := fmt.Fprintln(conn, line); err != nil {
				return err
			}
		}
	}
	retry.Sleep(ctx, time.Until(start.Add(length)))
	return nil
}
