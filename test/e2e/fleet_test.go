package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func writeDropIn(t *testing.T, d *testbed.Daemon, name, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(d.Config+".d", 0o755))
	path := filepath.Join(d.Config+".d", name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestEveryCommandSeesDropIns(t *testing.T) {
	d := testbed.NewDaemon(t, "")
	require.NoError(t, os.Rename(d.Config, writeDropIn(t, d, "10-image.yaml", "")))
	d.Start()
	assert.NotContains(t, d.Run("doctor").Stdout, "FAIL  config")

	unit := writeDropIn(t, d, "90-unit.yaml", "leds:\n  count: 999")
	assert.Contains(t, d.Run("check").Stderr, unit+":2: leds.count")
	assert.Contains(t, d.Run("doctor").Stdout, "`agentd check --config "+d.Config+"`")

	writeDropIn(t, d, "90-unit.yaml", "leds:\n  count: 7")
	assert.Contains(t, d.Run("check").Stdout, unit+": ok")
	assert.Contains(t, d.Run("doctor").Stdout, "is not running what is now in")
	d.Signal(syscall.SIGHUP)
	d.AwaitStatus(func(s protocol.Status) bool { return s.LEDs.Count == 7 })
	assert.NotContains(t, d.Run("doctor").Stdout, "FAIL  config")
}

func TestAUnitFromItsFirstBootToANewName(t *testing.T) {
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("#")
	d := testbed.StartDaemon(t, fmt.Sprintf("device: {id_from: ./serial}\nplayback: {monitor: none}\nmqtt: {broker: %q, topic_prefix: acme/voice}", broker.URL))
	serial := filepath.Join(d.Dir, "serial")
	assert.Contains(t, d.AwaitProblem("no_device_id"), serial)
	assert.Contains(t, d.Run("check").Stderr, "gives no id")
	d.Send(testbed.Flag(state.Speaking, true))
	d.AwaitLit(true)
	d.Send(testbed.Flag(state.Speaking, false))
	totals := d.AwaitStatus(func(s protocol.Status) bool { return s.Totals != protocol.Totals{} }).Totals
	assert.Equal(t, protocol.Totals{EndedBy: protocol.EndedByTotals{Server: 1}}, totals)
	assert.Contains(t, d.Run("status").Stdout, "ended by  server 1\n")
	assert.Empty(t, broker.Retained("#"))

	require.NoError(t, os.WriteFile(serial, []byte("1000abcd\x00"), 0o644))
	diagnostics := subscriber.Await("acme/voice/1000abcd/diagnostics", `"problems":[]`).Payload
	assert.Equal(t, fmt.Sprintf("[1,%q]", d.Status().Version), gjson.Get(diagnostics, "[totals.ended_by.server,version]").Raw)
	assert.Less(t, gjson.Get(diagnostics, "uptime_s").Int(), d.Status().UptimeS+1)
	subscriber.Await("homeassistant/device/1000abcd/config", "components")

	require.NoError(t, os.WriteFile(serial, []byte("another"), 0o644))
	assert.Contains(t, d.Run("doctor").Stdout, "where 1000abcd is online")

	require.NoError(t, os.Remove(serial))
	d.Signal(syscall.SIGHUP)
	d.AwaitProblem("no_device_id")
	assert.Equal(t, "1000abcd", d.Status().Device)

	writeDropIn(t, d, "unit.yaml", "device: {id: hall}\nmqtt: {topic_prefix: home}")
	d.Signal(syscall.SIGHUP)
	subscriber.Await("home/hall/diagnostics", `"server":1`)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.NotContains(c, fmt.Sprint(broker.Retained("#")), "1000abcd")
	}, testbed.Patience, testbed.Patience/100)
	d.Kill()
	subscriber.Await("home/hall/availability", "offline")
}

func TestWithNowhereToSaveItRunsAndSaysSoOnce(t *testing.T) {
	broker := testbed.StartMosquitto(t)
	subscriber := broker.Subscribe("agentd/#")
	d := testbed.StartDaemon(t, fmt.Sprintf("state_dir: $DIR/agentd.yaml/state\nmqtt: {broker: %q}", broker.URL))
	subscriber.Await("agentd/test/availability", "online")
	for _, command := range []string{"ON", "OFF", "ON"} {
		subscriber.Publish("agentd/test/light/set", command)
		d.AwaitLit(command == "ON")
	}
	assert.Empty(t, d.Status().Problems)
	assert.Regexp(t, `warn +sources +no source has sent an event since`, d.Run("doctor").Stdout)
	d.Send(testbed.Flag(state.Listening, true))
	d.AwaitStatus(func(s protocol.Status) bool { return s.SourceSeen })
	assert.Regexp(t, `ok +sources`, d.Run("doctor").Stdout)
	d.Stop()
	assert.Equal(t, 1, strings.Count(d.Log.String(), "saved"))
	assert.Contains(t, d.Log.String(), "nothing can be saved in "+d.Dir)
}
