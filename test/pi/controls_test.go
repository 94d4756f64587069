//go:build pi

package pi

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// muteSwitch can only move the switch while agentd does not hold it, since QEMU's GPIO keeps a level but raises no edges.
func muteSwitch(t *testing.T, b *board) {
	const (
		lamps   = "leds: {driver: gpio, pins: {listening: GPIO17, muted: GPIO27}, button: GPIO23}\nmqtt: {broker: \"\"}\n"
		closed  = "controls: {mute_switch: GPIO26}"
		open    = "controls: {mute_switch: GPIO16}"
		lampPin = 27
	)
	for pin, level := range map[int]int{26: 0, 16: 1} {
		b.run(t, fmt.Sprintf(`value=$(output-pin %d); echo %d >$value; name=${value%%/value}; echo ${name##*gpio} >/sys/class/gpio/unexport`, pin, level))
	}
	reload := func(config string) { b.run(t, write("/etc/agentd/agentd.yaml", config)+"systemctl reload agentd") }

	b.configure(t, lamps+closed)
	b.awaitPin(t, lampPin, true)
	b.run(t, `agentd send '{"event_type":"device.muted","payload":{"value":false}}'`)
	assert.True(t, b.status(t).Muted)
	report, _ := b.try(t, "agentd doctor")
	assert.Regexp(t, `ok +button +GPIO23, active low\nok +mute_switch +GPIO26, active low`, report)

	reload(lamps + open)
	b.awaitPin(t, lampPin, false)
	reload(lamps + closed)
	b.awaitPin(t, lampPin, true)
	reload(lamps)
	b.awaitPin(t, lampPin, false)
}
