package mqtt_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/light"
	"agentd/mqtt"
	"agentd/test/testbed"
)

// Home Assistant stores the unique ids, so a change to this file may orphan users' entities.
func TestDiscoveryOfARing(t *testing.T) {
	t.Parallel()
	broker, _, _ := startOnline(t)
	want, err := os.ReadFile("testdata/discovery.json")
	require.NoError(t, err)
	assert.JSONEq(t, string(want), broker.Retained(discoveryTopic)[discoveryTopic])
}

func TestOnlyHonouredControlsAreOffered(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	for id, c := range map[string]struct {
		can  light.Abilities
		want string
	}{
		"Bare-Pi": {light.Abilities{}, `{}`},
		"pin":     {light.Abilities{Glow: true, Effects: []light.Effect{light.Solid}}, `{"supported_color_modes":["onoff"]}`},
		"lamps":   {light.Abilities{Dim: true}, `{"number":"number"}`},
		"kernel": {
			light.Abilities{Glow: true, Dim: true, Effects: []light.Effect{light.Solid, light.Blink}},
			`{"supported_color_modes":["brightness"],"effect_list":["solid","blink"],"number":"number"}`,
		},
	} {
		start(t, configFor(broker.URL), mqtt.Device{ID: id, Light: c.can})
		payload := subscriber.Await("homeassistant/device/"+id+"/config", "components").Payload
		controls := gjson.Get(payload, `components.{light.supported_color_modes,light.effect_list,"number":brightness.platform,interrupt,mute,listen,button,theme}`)
		assert.JSONEq(t, c.want, controls.Raw, id)
		assert.Regexp(t, `^sensor\.[a-z_]+_state$`, gjson.Get(payload, "components.state.default_entity_id").Str)
	}
}

func TestBirthBringsDiscoveryAndThenTheState(t *testing.T) {
	t.Parallel()
	for _, birthTopic := range []string{"homeassistant/status", "my/home/status"} {
		broker := testbed.StartMosquitto(t)
		subscriber := broker.Subscribe("#")
		cfg := configFor(broker.URL)
		cfg.DiscoveryPrefix = "my/home/"
		start(t, cfg, ring()).step(1)
		subscriber.Await("my/home/device/kitchen/config", "components")
		subscriber.Await(stateTopic, numbered(1))

		subscriber.Publish(birthTopic, "online")
		announced := subscriber.Await("my/home/device/kitchen/config", "components")
		assert.False(t, subscriber.Await(stateTopic, numbered(1)).At.Before(announced.At))
	}
}

func TestEntitiesThatAreNoLongerHonouredAreRemoved(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	r.SetLight(light.Default())
	r.stop()

	start(t, configFor(broker.URL), mqtt.Device{ID: "kitchen"}).SetLight(light.Default())
	removal := subscriber.Await(discoveryTopic, `"light":{"platform":"light"}`).Payload
	assert.Contains(t, removal, `"interrupt":{"platform":"button"}`)
	assert.Contains(t, removal, `"brightness":{"platform":"number"}`)
	assert.Contains(t, removal, `"mute":{"platform":"switch"}`)
	assert.Contains(t, removal, `"theme":{"platform":"select"}`)
	assert.Contains(t, removal, `"button":{"platform":"event"}`)
	assert.Contains(t, removal, "agentd_kitchen_state")
	assert.NotContains(t, subscriber.Await(discoveryTopic, "components").Payload, "light")
	subscriber.Await(lightTopic, "state")
	assert.Empty(t, subscriber.Await(lightTopic, "").Payload)
	subscriber.Await(ledsTopic, "theme")
	assert.Empty(t, subscriber.Await(ledsTopic, "").Payload)
}

func TestTurningDiscoveryOffRemovesTheDevice(t *testing.T) {
	t.Parallel()
	broker, subscriber, r := startOnline(t)
	r.stop()
	cfg := configFor(broker.URL)
	cfg.Discovery = false
	start(t, cfg, ring())
	assert.Empty(t, subscriber.Await(discoveryTopic, "").Payload)
	assert.Empty(t, broker.Retained("homeassistant/#"))
}
