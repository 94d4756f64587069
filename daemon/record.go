package daemon

import (
	"slices"
	"time"

	"agentd/daemon/socket"
	"agentd/engine/recording"
	"agentd/playback"
	"agentd/state"
)

// recorder is a client that asked for a recording, whose time starts when it asked.
type recorder struct {
	client *socket.Client
	since  time.Duration
}

// startRecording begins with the lines that bring a fresh engine to where this one is.
func (d *daemon) startRecording(client *socket.Client) {
	if d.isRecorder(client) {
		return
	}
	now := d.now()
	d.recorders = append(d.liveRecorders(), recorder{client, now})
	for _, observation := range d.engine.Detector.Present(now) {
		client.Send(recording.Entry(0, playback.AppendLine(nil, observation)))
	}
	for _, input := range d.engine.Present(now) {
		client.Send(recording.Entry(0, recording.InputLine(input)))
	}
}

func (d *daemon) recordInput(now time.Duration, input state.Input) {
	if len(d.recorders) > 0 {
		d.record(now, recording.InputLine(input))
	}
}

func (d *daemon) recordObservation(now time.Duration, observation playback.Observation) {
	if len(d.recorders) > 0 {
		d.record(now, playback.AppendLine(nil, observation))
	}
}

func (d *daemon) record(now time.Duration, line []byte) {
	for _, r := range d.liveRecorders() {
		r.client.Send(recording.Entry(now-r.since, line))
	}
}

func (d *daemon) liveRecorders() []recorder {
	d.recorders = slices.DeleteFunc(d.recorders, func(r recorder) bool { return r.client.Gone() })
	return d.recorders
}

func (d *daemon) isRecorder(client *socket.Client) bool {
	return slices.ContainsFunc(d.recorders, func(r recorder) bool { return r.client == client })
}
