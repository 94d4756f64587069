package mqtt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"agentd/light"
	"agentd/mqtt"
	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

var orange = &light.Color{R: 255, G: 128}

func request(action state.Action) state.Input {
	return state.Input{Kind: state.Request, Action: action}
}

func TestLightCommands(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	for payload, want := range map[string]light.Change{
		`{"state":"ON","color":{"r":1,"g":2,"b":3},"brightness":40,"effect":"spin"}`: {
			On: new(true), Color: &light.Color{R: 1, G: 2, B: 3}, GlowBrightness: new(uint8(40)), Effect: new(light.Spin),
		},
		`{"state":"OFF","transition":2}`:            {On: new(false)},
		`{"brightness": 127.5 }`:                    {Brightness: new(uint8(128)), GlowBrightness: new(uint8(128))},
		`{"effect":"off"}`:                          {Effect: new(light.Solid)},
		`{"effect":"None"}`:                         {Effect: new(light.Solid)},
		`{"brightness":0}`:                          {Brightness: new(uint8(0)), GlowBrightness: new(uint8(0))},
		"\ufeff {\"Effect\":\"Breathe\"}\r\n":       {Effect: new(light.Breathe)},
		`{"state":"on","color_mode":"rgb"}`:         {On: new(true)},
		`{"state":"ON","effect":null,"color":null}`: {On: new(true)},
		`{"state":"ON","brightness":0}`:             {On: new(false)},
		`{"state":"TOGGLE"}`:                        {Toggle: true},
		`{"state":true}`:                            {On: new(true)},
		`{"color":{"hex":"#FF8000"}}`:               {Color: orange},
		`{"color":"#ff8000"}`:                       {Color: orange},
		"off\n":                                     {On: new(false)},
		`"ON"`:                                      {On: new(true)},
		"0":                                         {On: new(false)},
		"Toggle":                                    {Toggle: true},
		"#ff8000":                                   {On: new(true), Color: orange},
		"50 %":                                      {On: new(true), GlowBrightness: new(uint8(128))},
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
		{lightSetTopic, "maybe", "is not ON, OFF, TOGGLE"},
		{lightSetTopic, "128", "is not ON, OFF, TOGGLE"},
		{lightSetTopic, `{"state":"maybe"}`, "is not ON, OFF or TOGGLE"},
		{lightSetTopic, `{"state":"ON","color":{"x":0.3,"y":0.3}}`, "color must be like"},
		{lightSetTopic, `{"state":"ON","color":"#ff80zz"}`, "color is not #rrggbb"},
		{lightSetTopic, `{"state":"OFF","flash":61}`, "up to 60 seconds"},
		{brightnessTopic, "101%", "from 0% to 100%"},
		{brightnessTopic, "NaN", "from 0 to 255"},
		{themeTopic, "neon", "use one of configured, calm, default"},
		{muteTopic, "maybe", "is not ON or OFF"},
		{muteTopic, "OFF", "mqtt.open_microphone: true"},
		{listenTopic, "PRESS", "mqtt.open_microphone: true"},
		{noticeTopic, `{"id":"a","progress":7}`, "progress"},
		{noticeTopic, `{"id":"a","pattern":"disco"}`, "pattern: want one of"},
		{noticeTopic, "OFF", "malformed JSON"},
		{lightSetTopic, strings.Repeat("x", 1<<20), "over 32 KiB"},
		{interruptTopic, "stop", "is not PRESS"},
	} {
		r := start(t, configFor(broker.URL), ring()) // Each has its own allowance in the log.
		r.awaitHealthy()
		subscriber.Publish(c.topic, c.payload)
		subscriber.Publish(interruptTopic, "press\n")
		assert.Equal(t, request(state.AskInterrupt), <-r.inputs)
		assert.Contains(t, r.log.String(), c.why)
		r.stop()
		assert.Empty(t, r.changes)
		assert.Empty(t, r.inputs)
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
	<-r.inputs
	assert.Less(t, len(r.log.String()), 15_000)
}

func TestRetainedCommandsAreIgnored(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	subscriber.Retain(interruptTopic, "PRESS")
	subscriber.Retain(lightSetTopic, "ON")
	subscriber.Retain(listenTopic, "PRESS")
	subscriber.Retain(muteTopic, "OFF")
	subscriber.Retain(noticeTopic, `{"id":"message"}`)
	subscriber.Retain(themeTopic, "calm")
	cfg := configFor(broker.URL)
	cfg.OpenMicrophone = true
	r := start(t, cfg, ring())
	subscriber.Await(availabilityTopic, "online")

	subscriber.Retain(interruptTopic, "")
	subscriber.Publish(lightSetTopic, "OFF")
	assert.Equal(t, light.Change{On: new(false)}, <-r.changes)
	assert.Empty(t, r.inputs)
	assert.Contains(t, r.log.String(), "it is retained")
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
		"kernel": {light.Abilities{Glow: true, Dim: true, Effects: light.Effects()}, `{"state":"ON","color_mode":"brightness","brightness":7,"effect":"blink"}`},
		"lamps":  {light.Abilities{Dim: true}, `{"state":"OFF","color_mode":"brightness","brightness":9}`},
	} {
		start(t, configFor(broker.URL), mqtt.Device{ID: id, Light: c.can}).SetLight(light.Settings{On: true, Effect: light.Blink, Brightness: 9, GlowBrightness: 7})
		assert.JSONEq(t, c.want, subscriber.Await("agentd/"+id+"/light", "state").Payload)
	}
}

func TestTheLightDimsEverythingWhereTheLEDsCannotGlow(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	r := start(t, configFor(broker.URL), mqtt.Device{ID: "kitchen", Light: light.Abilities{Dim: true}})
	subscriber := broker.Subscribe("#")
	subscriber.Await(availabilityTopic, "online")
	subscriber.Publish(lightSetTopic, `{"state":"ON","brightness":40}`)
	assert.Equal(t, light.Change{On: new(true), Brightness: new(uint8(40))}, <-r.changes)
}

func TestAFlashIsANoticeAndLeavesTheGlowAlone(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	r.SetLight(light.Settings{Color: light.Color{B: 9}})
	for payload, want := range map[string]state.Notice{
		`{"state":"ON","flash":10}`:                    {Color: [3]uint8{0, 0, 9}, Lasts: 10 * time.Second},
		`{"state":"ON","flash":0.5,"color":"#ff8000"}`: {Color: [3]uint8{255, 128, 0}, Lasts: 500 * time.Millisecond},
		`{"flash":"long"}`:                             {Color: [3]uint8{0, 0, 9}, Lasts: 10 * time.Second},
		"FLASH":                                        {Color: [3]uint8{0, 0, 9}, Lasts: 2 * time.Second},
	} {
		subscriber.Publish(lightSetTopic, payload)
		want.ID, want.Pattern, want.HasColor, want.Priority = "flash", "blink", true, protocol.MaxPriority
		assert.Equal(t, state.Input{Kind: state.ShowNotice, Notice: want}, <-r.inputs, payload)
	}
	assert.Empty(t, r.changes)

	subscriber.Publish(lightSetTopic, `{"state":"OFF","flash":2}`)
	assert.Equal(t, light.Change{On: new(false)}, <-r.changes)
}

func TestBrightnessAndTheme(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	settings := light.Default()
	for _, c := range []struct{ topic, payload, want string }{
		{brightnessTopic, "15%", `{"brightness":38,"theme":"configured"}`},
		{themeTopic, "Calm", `{"brightness":38,"theme":"calm"}`},
		{brightnessTopic, "255", `{"brightness":255,"theme":"calm"}`},
		{themeTopic, "configured", `{"brightness":255,"theme":"configured"}`},
	} {
		subscriber.Publish(c.topic, c.payload)
		settings = settings.With(<-r.changes)
		r.SetLight(settings)
		assert.JSONEq(t, c.want, subscriber.Await(ledsTopic, "").Payload)
		assert.EqualValues(t, 255, settings.GlowBrightness)
	}
	assert.Equal(t, light.Default(), settings)
}

func TestOnlyOpenMicrophoneOffersAndAllowsListeningAndUnmuting(t *testing.T) {
	t.Parallel()
	for open, want := range map[bool][]state.Action{
		false: {state.AskMute},
		true:  {state.AskListen, state.AskUnmute, state.AskMute},
	} {
		broker := testbed.StartMosquitto(t)
		subscriber := broker.Subscribe("#")
		cfg := configFor(broker.URL)
		cfg.OpenMicrophone = open
		r := start(t, cfg, ring())
		assert.Equal(t, open, strings.Contains(subscriber.Await(discoveryTopic, muteTopic).Payload, listenTopic))
		subscriber.Publish(listenTopic, "PRESS")
		subscriber.Publish(muteTopic, "off")
		subscriber.Publish(muteTopic, "ON")
		for _, action := range want {
			assert.Equal(t, request(action), <-r.inputs)
		}
	}
}

func TestNoticeCommands(t *testing.T) {
	t.Parallel()
	_, subscriber, r := startOnline(t)
	for _, c := range []struct {
		topic, payload string
		kind           state.Kind
		want           state.Notice
	}{
		{
			noticeTopic, `{"id":"door","pattern":"blink","color":"#ff8000","seconds":5,"priority":2}`, state.ShowNotice,
			state.Notice{ID: "door", Pattern: "blink", Color: [3]uint8{255, 128, 0}, HasColor: true, Lasts: 5 * time.Second, Priority: 2},
		},
		{noticeClearTopic, `{"id":"door"}`, state.ClearNotice, state.Notice{ID: "door"}},
		{noticeClearTopic, "door", state.ClearNotice, state.Notice{ID: "door"}},
	} {
		subscriber.Publish(c.topic, c.payload)
		assert.Equal(t, state.Input{Kind: c.kind, Notice: c.want}, <-r.inputs, c.payload)
	}
}
