package daemon

import (
	"errors"
	"math"
	"strings"

	"agentd/daemon/socket"
	"agentd/internal/encode"
	"agentd/internal/health"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
)

const (
	monitorRequest = "monitor"
	// scripts is the origin that clients share unless they ask to be a monitor, so that each line may come by `agentd send`.
	scripts monitor.Origin = math.MaxUint32
)

var errLevelsOnly = errors.New("this socket takes only " + playback.LineType + " lines and the monitor request; apps use " + socket.SystemPath)

// handleMonitorLine takes a line from the monitor socket.
func (d *daemon) handleMonitorLine(client *socket.Client, line protocol.Object) error {
	if strings.EqualFold(line.Value("request").Str, monitorRequest) {
		d.addMonitor(client)
		return nil
	}
	observation, err := playback.DecodeLine(line)
	if errors.Is(err, protocol.ErrUnknown) {
		return errLevelsOnly
	}
	if err == nil {
		d.observeFrom(client, observation)
	}
	return err
}

func (d *daemon) addMonitor(client *socket.Client) {
	d.reporters.add(client)
	client.Send(encode.JSON(d.order))
}

// orderMonitors tells the monitors on the sockets what to report, if that has changed.
func (d *daemon) orderMonitors() {
	cfg := d.cfg.Playback
	needsLevels := cfg.Monitor == playback.Auto || cfg.Monitor == playback.Pulse || cfg.Monitor == playback.Tap
	order := protocol.MonitorOrder{Levels: d.armed && needsLevels, Sink: cfg.Pulse.Sink, Application: cfg.Pulse.Application}
	if order != d.order {
		d.order = order
		d.reporters.send(encode.JSON(order))
	}
}

func (d *daemon) observeFrom(client *socket.Client, observation playback.Observation) {
	origin := scripts
	if observation.Monitor == playback.Tap || client.LevelsOnly || d.reporters.has(client) {
		origin = monitor.Origin(client.ID)
	}
	d.merger.Merge(origin, observation, d.observe)
	d.monitors.SetRelayed(d.merger.Relayed())
}

func (d *daemon) monitorLeft(client *socket.Client) {
	d.reporters.remove(client)
	d.merger.Leave(monitor.Origin(client.ID), d.observe)
	d.monitors.SetRelayed(d.merger.Relayed())
}

func (d *daemon) observe(observation playback.Observation) {
	now := d.now()
	d.recordObservation(now, observation)
	d.publish(d.engine.Observe(now, observation))
	d.showLoudness()
	if observation.Sign == playback.Ready {
		d.reportDeafness()
	}
}

func (d *daemon) reportDeafness() {
	const setup = "sudo agentd setup"
	switch unheard, deaf := d.engine.Detector.Unheard(), d.engine.Detector.Deaf(); {
	case unheard == playback.CardHeld:
		d.detectorHealth.Fail(&health.Problem{
			Code:    "deaf",
			Message: "agentd could not hear the last reply, since a program holds the sound card open and does not play through the ALSA device agentd",
			Fix:     setup,
		})
	case len(deaf) > 0:
		d.detectorHealth.Fail(&health.Problem{
			Code:    "hears_nothing",
			Message: "the " + string(deaf[0]) + " monitor has heard nothing for several replies, so weaker evidence ends them",
			Fix:     setup + "; or set playback.monitor to the way that the voice app plays",
		})
	case unheard == playback.NoMonitor:
		d.detectorHealth.Fail(&health.Problem{
			Code:    "deaf",
			Message: "no monitor heard the last reply, so its end was a guess",
			Fix:     setup,
		})
	default:
		d.detectorHealth.OK()
	}
}
