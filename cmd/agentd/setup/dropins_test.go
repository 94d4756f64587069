package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/daemon/config"
)

const dropInPath = config.DefaultPath + ".d/50-unit.yaml"

func TestWhatADropInSetsIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.plug("1-1", "001a")
	r.write(dropInPath, "leds: {driver: gpio, pins: {led: 17}}\nmqtt: {broker: \"\"}\nsources:\n  lva: {url: ws://127.0.0.1:7000}\n")
	before := r.read(config.DefaultPath)
	assert.Contains(t, r.yes(Options{}), "50-unit.yaml:1")
	assert.Equal(t, before, r.read(config.DefaultPath))
	assert.Contains(t, r.yes(Options{}), "Nothing to change.")

	r.refuses(Options{Yes: true, Board: "respeaker-usb"}, "leds.driver is set in "+r.host.path(dropInPath)+":1")
	r.refuses(Options{Yes: true, Board: none}, "leds.driver is set in")
	r.refuses(Options{Yes: true, Pins: "27"}, "leds.pins.led is set in")
	r.refuses(Options{Yes: true, Source: sourceWyoming}, "sources.lva is set in")
	r.refuses(Options{Yes: true, NoTest: true, Broker: r.host.localBroker}, "mqtt.broker is set in")
	r.yes(Options{Pins: "17"})
}

func TestADropInThatTheNewBoardCannotTakeIsNamed(t *testing.T) {
	r := newRig(t)
	r.write(config.DefaultPath, "leds: {board: blinkt}\n")
	r.write(dropInPath, "leds:\n  order: rgb\n")
	r.refuses(Options{Yes: true, Board: "respeaker-usb"}, "50-unit.yaml:2: leds.order")
}
