package daemon

import (
	"errors"
	"io"
	"slices"
	"strings"

	"agentd/daemon/socket"
	"agentd/internal/encode"
	"agentd/protocol"
	"agentd/rtm/login"
)

// audience is a set of socket clients.
type audience []*socket.Client

func (a audience) has(client *socket.Client) bool { return slices.Contains(a, client) }

func (a *audience) add(client *socket.Client) {
	if !a.has(client) {
		a.prune()
		*a = append(*a, client)
	}
}

// remove reports whether the client was there.
func (a *audience) remove(client *socket.Client) bool {
	i := slices.Index(*a, client)
	if i >= 0 {
		*a = slices.Delete(*a, i, i+1)
	}
	return i >= 0
}

func (a *audience) prune() { *a = slices.DeleteFunc(*a, (*socket.Client).Gone) }

func (a *audience) send(line []byte) {
	a.prune()
	for _, client := range *a {
		client.Send(line)
	}
}

func (d *daemon) handleArrival(arrival socket.Arrival) {
	client, err := arrival.Client, arrival.Err
	if errors.Is(err, io.EOF) {
		d.hangUp(client)
		return
	}
	if err == nil {
		err = d.handleLine(client, arrival.Line)
	}
	switch {
	case err == nil:
		d.lines.Accepted++
	case errors.Is(err, protocol.ErrUnknown):
		d.lines.Unknown++
	default:
		d.lines.Rejected++
		d.lineLog.Warn("rejected a line", "client", client.ID, "error", err)
		client.Send(encode.JSON(protocol.Rejection{Error: err.Error(), Line: arrival.Number}))
	}
}

func (d *daemon) handleLine(client *socket.Client, text string) error {
	object, err := protocol.Parse(text)
	if err != nil {
		return err
	}
	if client.LevelsOnly {
		return d.handleMonitorLine(client, object)
	}
	if object.Has("request") {
		return d.handleRequest(client, object)
	}
	line, err := d.engine.Decode(d.now(), object)
	if err != nil {
		return err
	}
	if line.Observation != nil {
		d.observeFrom(client, *line.Observation)
	} else {
		d.handleMessage(origin{client: client}, line.Message)
	}
	return nil
}

func (d *daemon) hangUp(client *socket.Client) {
	d.monitorLeft(client)
	if from := (origin{client: client}); d.links.owns(from) {
		d.engine.ResetDecoders()
		d.loseLink(from)
	}
	client.Finish(d.watchers.has(client) || d.isRecorder(client))
}

func (d *daemon) handleRequest(client *socket.Client, line protocol.Object) error {
	request := line.String("request")
	if err := line.Err(); err != nil {
		return err
	}
	switch strings.ToLower(request) {
	case "status":
		client.Send(encode.JSON(d.status()))
	case "watch":
		d.watchers.add(client)
	case "record":
		d.startRecording(client)
	case monitorRequest:
		d.addMonitor(client)
	case "test":
		d.testers.add(client)
	case "rtm.join":
		return d.joinRTM(line)
	case "rtm.leave":
		client, err := d.rtmLogin()
		if err != nil {
			return err
		}
		client.Leave()
	default:
		return errors.New("request: unknown; want status, watch, record, monitor, test, rtm.join or rtm.leave")
	}
	return nil
}

func (d *daemon) joinRTM(line protocol.Object) error {
	session := login.Session{
		Channel: line.Require("channel").String("channel"),
		UserID:  line.String("user_id"),
		Token:   line.String("token"),
		AgentID: line.String("agent_id"),
	}
	if err := line.Err(); err != nil {
		return err
	}
	client, err := d.rtmLogin()
	if err != nil {
		return err
	}
	return client.Join(session)
}
