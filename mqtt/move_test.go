package mqtt_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/light"
	"agentd/mqtt"
	"agentd/state"
	"agentd/test/testbed"
)

func under(prefix string, broker *testbed.Mosquitto) mqtt.Config {
	cfg := configFor(broker.URL)
	cfg.TopicPrefix = prefix
	return cfg
}

// fill gives every retained topic a value.
func (r *rig) fill() *rig {
	r.step(1)
	r.SetLight(light.Default())
	r.SetDiagnostics(mqtt.Diagnostics{})
	r.SetIndicators(state.Indicators{})
	return r
}

// reload replaces a publisher as the daemon does.
func (r *rig) reload(cfg mqtt.Config, id string) *rig {
	device := ring()
	device.ID = id
	next := newRig(r.t, cfg, device).fill()
	next.Replace(r.Publisher)
	r.stop()
	next.supervise()
	return next
}

func awaitOnlyRetained(t *testing.T, broker *testbed.Mosquitto, discovery, base string) {
	t.Helper()
	want := []string{discovery}
	for name := range strings.FieldsSeq("availability diagnostics leds light state timer") {
		want = append(want, base+name)
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.ElementsMatch(c, want, slices.Collect(maps.Keys(broker.Retained("#"))))
	}, patience, 20*glance)
}

func TestAMoveLeavesNothingRetained(t *testing.T) {
	t.Parallel()
	broker, _, r := startOnline(t)
	r.fill()
	awaitOnlyRetained(t, broker, discoveryTopic, "agentd/kitchen/")

	// The new topics are inside the old ones.
	cfg := under("agentd/kitchen", broker)
	r = r.reload(cfg, "kitchen")
	awaitOnlyRetained(t, broker, discoveryTopic, "agentd/kitchen/kitchen/")
	assert.NotContains(t, broker.Retained(discoveryTopic)[discoveryTopic], `"agentd/kitchen/state"`)

	cfg.DiscoveryPrefix = "ha"
	r = r.reload(cfg, "kitchen")
	awaitOnlyRetained(t, broker, "ha/device/kitchen/config", "agentd/kitchen/kitchen/")

	// Each of these is replaced before it has cleared anything.
	r = r.reload(under("a", broker), "hall").reload(configFor(""), "hall").reload(under("b", broker), "attic")
	awaitOnlyRetained(t, broker, "homeassistant/device/attic/config", "b/attic/")
	r.awaitHealthy()
}

func TestAMoveWaitsForTheBroker(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t)
	r := start(t, configFor(broker.URL), ring()).fill()
	awaitOnlyRetained(t, broker, discoveryTopic, "agentd/kitchen/")
	broker.Freeze()
	r.reload(configFor(broker.URL), "hall")
	broker.Thaw()
	awaitOnlyRetained(t, broker, "homeassistant/device/hall/config", "agentd/hall/")
}

func TestAMoveSparesACloneThatSharedTheID(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"agentd", "other"} {
		for mover := range 2 {
			broker, _, first := startOnline(t)
			clones := []*rig{first.fill(), start(t, under(prefix, broker), ring()).fill()}
			first.awaitProblem("duplicate_id")

			moved := newRig(t, configFor(broker.URL), mqtt.Device{ID: "hall"})
			moved.Replace(clones[mover].Publisher)
			clones[mover].stop()
			moved.ClearLeftovers(t.Context())
			clones[1-mover].awaitHealthy()
			base := []string{prefix, "agentd"}[mover] + "/kitchen/"
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				retained := broker.Retained("#")
				assert.Contains(c, retained[discoveryTopic], base+"state")
				assert.Equal(c, "online", retained[base+"availability"])
				assert.Equal(c, numbered(1), retained[base+"state"])
			}, patience, 20*glance)
		}
	}
}

func TestThePrefixIsHonouredEverywhere(t *testing.T) {
	t.Parallel()
	acl := writeFile(t, "topic readwrite testbed/#\ntopic readwrite acme/voice/kitchen/#\ntopic readwrite "+discoveryTopic+"\n")
	broker := testbed.StartMosquitto(t, "acl_file "+acl)
	subscriber := broker.Subscribe("#")
	cfg := under(" acme/voice/ ", broker)
	require.NoError(t, cfg.Validate())
	r := start(t, cfg, ring()).fill()
	assert.NotContains(t, subscriber.Await(discoveryTopic, `"acme/voice/kitchen/light/set"`).Payload, "agentd/")
	subscriber.Publish("acme/voice/kitchen/interrupt/set", "PRESS")
	assert.Equal(t, state.AskInterrupt, (<-r.inputs).Action)

	summary, err := mqtt.Check(t.Context(), cfg, "kitchen")
	require.NoError(t, err)
	assert.Contains(t, summary, "kitchen is online")
	_, err = mqtt.Check(t.Context(), under("elsewhere", broker), "kitchen")
	assert.ErrorContains(t, err, "read and write elsewhere/kitchen/#")

	r.stop()
	require.NoError(t, mqtt.Remove(t.Context(), cfg, "kitchen"))
	assert.Empty(t, broker.Retained("#"))
}

func TestBadPrefixesAreRefused(t *testing.T) {
	for prefix, want := range map[string]string{
		"": "not a topic", "/": "not a topic", "a/#": "not a topic", "a+": "not a topic", "a\x00": "not a topic", "a\uffff": "not a topic",
		"$SYS/a": "the broker's own", "/a": `write it as "a"`, "a//b": `write it as "a/b"`, strings.Repeat("a", 129): "too long",
	} {
		cfg := mqtt.DefaultConfig()
		cfg.TopicPrefix = prefix
		assert.ErrorContains(t, cfg.Validate(), want, prefix)
	}
}
