package daemon_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"agentd/daemon"
	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/playback"
	"agentd/protocol"
)

func ExampleRun() {
	dir, _ := os.MkdirTemp("", "agentd")
	defer func() { _ = os.RemoveAll(dir) }()
	cfg := config.Default()
	cfg.Socket, cfg.StateDir = filepath.Join(dir, "agentd.sock"), dir
	cfg.MQTT.Broker, cfg.Playback.Monitor = "", playback.None
	listener, _ := socket.Listen(cfg.Socket)

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		daemon.Run(ctx, daemon.Options{Config: cfg, Listeners: []socket.Listener{{Listener: listener}}, Log: slog.New(slog.DiscardHandler)})
	})

	conn, _ := socket.Dial(cfg.Socket)
	defer conn.Close()
	fmt.Fprintln(conn, `{"event_type":"state.listening","payload":{"value":true}}`)
	fmt.Fprintln(conn, `{"request":"status"}`)
	var status protocol.Status
	_ = json.NewDecoder(conn).Decode(&status)
	fmt.Println(status.State.State)
	// Output: listening
}
