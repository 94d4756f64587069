package main

import (
	"context"
	"io"
	"net"
	"os"
	"strings"

	"agentd/internal/client"
	"agentd/internal/socket"
	"agentd/playback"
	"agentd/playback/tap"
)

// socketPath is where to find the daemon, or "" for the default places.
type socketPath string

func (p socketPath) with(use func(*net.UnixConn) error) error {
	conn, err := socket.Dial(string(p))
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

type sendCommand struct {
	JSON []string `arg:"" optional:"" name:"json" sep:"none" help:"The messages. Without any, they are read from stdin."`
}

func (c sendCommand) Run(ctx context.Context, path socketPath) error {
	exitOnSignal(ctx)
	var inputs []io.Reader
	for _, message := range c.JSON {
		inputs = append(inputs, strings.NewReader(message))
	}
	if len(inputs) == 0 {
		inputs = append(inputs, os.Stdin)
	}
	return path.with(func(conn *net.UnixConn) error { return client.Send(conn, inputs, os.Stdout, os.Stderr) })
}

type statusCommand struct {
	JSON bool `name:"json" help:"Print one JSON object."`
}

func (c statusCommand) Run(ctx context.Context, path socketPath) error {
	return path.with(func(conn *net.UnixConn) error { return client.Status(ctx, conn, c.JSON, os.Stdout) })
}

type watchCommand struct {
	JSON bool `name:"json" help:"Print each event as a line of JSON."`
}

func (c watchCommand) Run(ctx context.Context, path socketPath) error {
	return path.with(func(conn *net.UnixConn) error { return client.Watch(ctx, conn, c.JSON, os.Stdout) })
}

type recordCommand struct {
	File string `arg:"" help:"Where to write the recording."`
}

func (c recordCommand) Run(ctx context.Context, path socketPath) error {
	return path.with(func(conn *net.UnixConn) error { return client.Record(ctx, conn, c.File, os.Stderr) })
}

type tapCommand struct {
	Rate     int    `default:"48000" help:"Frames a second."`
	Channels int    `default:"2" help:"Channels in a frame."`
	Format   string `default:"S16_LE" help:"The sample format, by ALSA's name."`
}

func (c tapCommand) Run(ctx context.Context, path socketPath) error {
	encoding, err := playback.ParseEncoding(c.Format)
	if err != nil {
		return tap.Drain(ctx, os.Stdin, err)
	}
	dial := func() (net.Conn, error) { return socket.Dial(string(path)) }
	return tap.Run(ctx, os.Stdin, playback.Format{Rate: c.Rate, Channels: c.Channels, Encoding: encoding}, dial)
}
