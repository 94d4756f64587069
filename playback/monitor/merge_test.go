package monitor_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/playback"
	"agentd/playback/monitor"
)

// merging is a Merger with a note of what the detector was told.
type merging struct {
	monitor.Merger
	told []string
}

func (m *merging) observe(o playback.Observation) {
	m.told = append(m.told, fmt.Sprint(o.Monitor, " ", o.Sign, " ", o.Stream))
}

func (m *merging) say(origin monitor.Origin, name playback.Monitor, sign playback.Sign, stream uint32) {
	m.Merge(origin, playback.Observation{Monitor: name, Sign: sign, Stream: stream}, m.observe)
}

func TestTwoUsersSoundServers(t *testing.T) {
	var m merging
	m.say(1, playback.Pulse, playback.Opened, 7)
	m.say(2, playback.Pulse, playback.Opened, 7)
	m.say(1, playback.Pulse, playback.Levels, 7)
	m.Leave(2, m.observe)
	assert.True(t, m.Relayed())
	m.say(1, playback.Pulse, playback.Lost, 0)
	assert.False(t, m.Relayed())
	assert.Equal(t, []string{"pulse opened 1", "pulse opened 2", "pulse levels 1", "pulse lost 2", "pulse lost 0"}, m.told)
}

func TestRestartingTheLocalMonitorsSparesTheOthers(t *testing.T) {
	var m merging
	m.say(monitor.Local, playback.ALSA, playback.Ready, 0)
	m.say(monitor.Local, playback.Pulse, playback.Ready, 0)
	assert.False(t, m.Relayed())
	m.say(1, playback.Pulse, playback.Opened, 7)
	m.told = nil
	m.Leave(monitor.Local, m.observe)
	assert.Equal(t, []string{"alsa lost 0"}, m.told)
}

func TestATapIsOneStreamThatClosesWithIt(t *testing.T) {
	var m merging
	m.say(1, playback.Tap, playback.Opened, 1)
	m.say(1, playback.Tap, playback.Levels, 2)
	m.Leave(1, m.observe)
	m.Leave(1, m.observe)
	assert.Equal(t, []string{"tap opened 1", "tap levels 1", "tap closed 1"}, m.told)
}

func TestAReportersStreamsAreBounded(t *testing.T) {
	var m merging
	for stream := range uint32(1000) {
		m.say(1, playback.Pulse, playback.Opened, stream)
	}
	assert.Len(t, m.told, 64)
}
