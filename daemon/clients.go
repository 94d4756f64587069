package daemon

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"agentd/daemon/socket"
	"agentd/engine"
	"agentd/engine/recording"
	"agentd/internal/encode"
	"agentd/playback"
	"agentd/protocol"
	"agentd/rtm/login"
)

var errLevelsOnly = errors.New("this socket takes only " + playback.LineType + " lines and the monitor request; apps use " + socket.SystemPath)

// loginSource is a source that apps can move from channel to channel.
type loginSource interface {
	Join(login.Session) error
	NoteAgent(id string)
	Leave()
	Status() protocol.LoginStatus
}

// clients serves the sockets: it passes each line to the engine, and answers requests.
type clients struct {
	daemon  *daemon
	server  *socket.Server
	log     *slog.Logger
	lines   protocol.LineCounts
	trimmer heapTrimmer

	// testers only try the device out, and so are no source.
	watchers, monitors, testers socket.Set
	toldOfUnknown               socket.Set
	recorders                   []recorder
	order                       protocol.MonitorOrder
}

// recorder is a client that asked for a recording, whose time starts when it asked.
type recorder struct {
	client *socket.Client
	since  time.Duration
}

func (c *clients) take(arrival socket.Arrival) {
	client, err := arrival.Client, arrival.Err
	from := engine.Origin{Client: client.ID, Monitor: client.LevelsOnly || c.monitors.Has(client)}
	if errors.Is(err, io.EOF) {
		c.daemon.tell(from, engine.Message{HangUp: true})
		client.Finish(c.watchers.Has(client) || c.isRecorder(client))
		return
	}
	if err == nil {
		err = c.takeLine(arrival, from)
	}
	switch {
	case err == nil:
		c.lines.Accepted++
	case errors.Is(err, protocol.ErrUnknown):
		c.lines.Unknown++
	default:
		c.lines.Rejected++
		c.log.Warn("rejected a line", "client", client.ID, "error", err)
		client.Send(encode.JSON(protocol.Rejection{Error: err.Error(), Line: arrival.Number}))
	}
	c.trimmer.count(len(arrival.Line))
}

func (c *clients) takeLine(arrival socket.Arrival, from engine.Origin) error {
	client := arrival.Client
	line, err := protocol.Parse(arrival.Line)
	if err != nil {
		return err
	}
	if line.Has("request") {
		return c.answer(client, line)
	}
	if client.LevelsOnly && line.Value("event_type").Str != playback.LineType {
		return errLevelsOnly
	}
	result, err := c.daemon.handle(from, engine.Message{Line: &line})
	// A notice comes from any program, and is no sign of an agent.
	if len(result.Inputs) > 0 && !result.Inputs[0].Kind.OfNotice() && !c.testers.Has(client) {
		c.daemon.sourceSeen.set()
	}
	if errors.Is(err, protocol.ErrUnknown) && c.toldOfUnknown.Has(client) {
		if name, mistake := engine.UnknownType(line); mistake {
			client.Send(encode.JSON(protocol.UnknownType{Name: &name, Line: arrival.Number}))
		}
	}
	return err
}

func (c *clients) answer(client *socket.Client, line protocol.Object) error {
	switch request := strings.ToLower(line.String("request")); {
	case line.Err() != nil:
		return line.Err()
	case request == "monitor":
		c.monitors.Add(client)
		client.Send(encode.JSON(c.order))
	case request == "report_unknown": // `agentd send` begins with it, on either socket.
		c.toldOfUnknown.Add(client)
	case client.LevelsOnly:
		return errLevelsOnly
	case request == "status":
		client.Send(encode.JSON(c.daemon.status()))
	case request == "watch":
		c.watchers.Add(client)
	case request == "record":
		c.startRecording(client)
	case request == "test":
		c.testers.Add(client)
	case request == "rtm.join", request == "rtm.leave":
		return c.changeLogin(request == "rtm.join", line)
	default:
		return errors.New("request: unknown; want status, watch, record, monitor, test, report_unknown, rtm.join or rtm.leave")
	}
	return nil
}

func (c *clients) changeLogin(join bool, line protocol.Object) error {
	var own loginSource
	if each(c.daemon.parts, func(source loginSource) { own = source }); own == nil {
		return errors.New("agentd has no RTM login of its own; set library and app_id under sources.rtm in the config")
	}
	if !join {
		own.Leave()
		return nil
	}
	session := login.Session{
		Channel: line.Require("channel").String("channel"),
		UserID:  line.String("user_id"),
		Token:   line.String("token"),
		AgentID: line.String("agent_id"),
	}
	if err := line.Err(); err != nil {
		return err
	}
	for _, id := range c.daemon.engine.AgoraAgents() {
		own.NoteAgent(id)
	}
	return own.Join(session)
}

// orderMonitors tells the monitors on the sockets what to report, if that has changed.
func (c *clients) orderMonitors(expectsSound bool) {
	cfg := &c.daemon.playback
	needsLevels := cfg.Monitor == playback.Auto || cfg.Monitor == playback.Pulse || cfg.Monitor == playback.Tap
	order := protocol.MonitorOrder{Levels: expectsSound && needsLevels, Sink: cfg.Pulse.Sink, Application: cfg.Pulse.Application}
	if order != c.order {
		c.order = order
		c.monitors.Send(encode.JSON(order))
	}
}

// startRecording begins with the lines that bring a fresh engine to where this one is.
func (c *clients) startRecording(client *socket.Client) {
	if c.isRecorder(client) {
		return
	}
	r := recorder{client, c.daemon.now()}
	c.recorders = append(c.recorders, r)
	recording.Opening(c.daemon.engine, r.since, client.Send)
}

func (c *clients) record(now time.Duration, result engine.Result) {
	c.recorders = slices.DeleteFunc(c.recorders, func(r recorder) bool { return r.client.Gone() })
	if len(c.recorders) == 0 {
		return
	}
	var retimed []byte
	for _, entry := range recording.Entries(0, result) {
		for _, r := range c.recorders {
			retimed = recording.AppendAt(retimed[:0], now-r.since, entry)
			r.client.Send(retimed)
		}
	}
}

func (c *clients) isRecorder(client *socket.Client) bool {
	return slices.ContainsFunc(c.recorders, func(r recorder) bool { return r.client == client })
}

func (c *clients) status() protocol.SocketStatus {
	return protocol.SocketStatus{Clients: c.server.Clients(), Watchers: c.watchers.Len(), LineCounts: c.lines, Dropped: c.server.Dropped()}
}
