package mqtt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/light"
	"agentd/mqtt"
	"agentd/test/testbed"
)

func TestLightCommands(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	for payload, want := range map[string]light.Change{
		`{"state":"ON","color":{"r":1,"g":2,"b":3},"brightness":40,"effect":"spin"}`: {
			On: new(true), Color: &light.Color{R: 1, G: 2, B: 3}, Brightness: new(uint8(40)), Effect: new(light.Spin),
		},
		`{"state":"OFF","transition":2}`:            {On: new(false)},
		`{"brightness": 127.5 }`:                    {Brightness: new(uint8(128))},
		`{"effect":"off"}`:                          {Effect: new(light.Solid)},
		`{"effect":"None"}`:                         {Effect: new(light.Solid)},
		`{"brightness":0}`:                          {Brightness: new(uint8(0))},
		"\ufeff {\"Effect\":\"Breathe\"}\r\n":       {Effect: new(light.Breathe)},
		`{"state":"on","color_mode":"rgb"}`:         {On: new(true)},
		`{"state":"ON","effect":null,"color":null}`: {On: new(true)},
		"off\n": {On: new(false)},
	} {
		subscriber.Publish(lightSetTopic, payload)
		assert.Equal(t, want, <-r.changes, payload)
	}
}

func TestABadCommandIsLoggedAndChangesNothing(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	for _, c := range []struct{ topic, payload, why string }{
		{lightSetTopic, `{"state":"ON","brightness":256}`, "brightness must be a number from 0 to 255"},
		{lightSetTopic, `{"brightness":"50"}`, "brightness cannot be a JSON string"},
		{lightSetTopic, `{"state":"ON","color":{"r":1,"g":2}}`, "color.b must be"},
		{lightSetTopic, `{"state":"ON","effect":"disco"}`, "use one of solid, breathe, blink, spin"},
		{lightSetTopic, `{"state":"ON","colour":{}}`, "unknown field"},
		{lightSetTopic, `{"state":"ON"`, "unexpected EOF"},
		{lightSetTopic, `{"state":"ON"}}`, "text after"},
		{lightSetTopic, `{}`, "sets none of"},
		{lightSetTopic, "maybe", "use one of on, off"},
		{lightSetTopic, strings.Repeat("x", 1<<20), "over 32 KiB"},
		{interruptTopic, "stop", "is not PRESS"},
	} {
		r := start(t, configFor(broker.URL), ring()) // Each has its own allowance in the log.
		r.awaitHealthy()
		subscriber.Publish(c.topic, c.payload)
		subscriber.Publish(interruptTopic, "press\n")
		<-r.interrupts
		assert.Contains(t, r.log.String(), c.why)
		r.stop()
		assert.Empty(t, r.changes)
		assert.Empty(t, r.interrupts)
		assert.Zero(t, r.Status().Reconnects)
	}
}

func TestBadCommandsCannotFillTheJournal(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	for range 100 {
		subscriber.Publish(lightSetTopic, strings.Repeat("x", 10_000))
	}
	subscriber.Publish(interruptTopic, "PRESS")
	<-r.interrupts
	assert.Less(t, len(r.log.String()), 15_000)
}

func TestRetainedCommandsAreIgnored(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	subscriber.Retain(interruptTopic, "PRESS")
	subscriber.Retain(lightSetTopic, "ON")
	r := start(t, configFor(broker.URL), ring())
	subscriber.Await(availabilityTopic, "online")

	subscriber.Retain(interruptTopic, "")
	subscriber.Publish(lightSetTopic, "OFF")
	assert.Equal(t, light.Change{On: new(false)}, <-r.changes)
	assert.Empty(t, r.interrupts)
	assert.Equal(t, 2, strings.Count(r.log.String(), "ignored a command"))
}

func TestTheLightReportsOnlyWhatTheLEDsHonour(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	for id, c := range map[string]struct {
		can  light.Abilities
		want string
	}{
		"pin":    {light.Abilities{Glow: true, Effects: []light.Effect{light.Solid}}, `{"state":"ON","color_mode":"onoff"}`},
		"kernel": {light.Abilities{Glow: true, Dim: true, Effects: light.Effects()}, `{"state":"ON","color_mode":"brightness","brightness":9,"effect":"blink"}`},
		"lamps":  {light.Abilities{Dim: true}, `{"state":"OFF","color_mode":"brightness","brightness":9}`},
	} {
		start(t, configFor(broker.URL), mqtt.Device{ID: id, Light: c.can}).SetLight(light.Settings{On: true, Effect: light.Blink, Brightness: 9})
		assert.JSONEq(t, c.want, subscriber.Await("agentd/"+id+"/light", "state").Payload)
	}
}
