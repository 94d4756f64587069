//go:build pi

package pi

import (
	"strings"
	"testing"
)

func eachStateRaisesItsPin(t *testing.T, b *board) {
	// As the install guide has it: edit, then reload.
	b.run(t, write("/etc/agentd/agentd.yaml", lampsConfig)+"systemctl reload agentd")
	b.await(t, "agentd status --json | grep '\"driver\": *\"gpio\"'")
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
	b.run(t, send("thinking", true)+send("listening", false))
	b.awaitLamps(t, thinkingPin)
	b.run(t, send("speaking", true)+send("thinking", false))
	b.awaitLamps(t, speakingPin)
	b.run(t, send("speaking", false))
	b.awaitLamps(t)
}

func reSpeaker(t *testing.T, b *board) {
	const powerPin = 5
	// A restart would darken the ring too, and hide whether the unit's own clean-up does.
	b.override(t, "Restart=no")
	b.traceEvents(t, "spi/spi_transfer_stop")
	b.configure(t, `
leds:
  board: respeaker-4mic
  theme:
    listening: {pattern: solid, color: "#ff0000"}
    thinking: {pattern: solid, color: "#0000ff"}
mqtt: {broker: ""}`)

	// Twelve APA102s between a start and an end frame. Each takes its brightness, blue, green and red.
	awaitRing := func(pixel string) {
		t.Helper()
		frame := "00-00-00-00-" + strings.Repeat(pixel+"-", 12) + "00-00-00-00-00"
		b.await(t, "tail -n 1 /sys/kernel/tracing/trace >/tmp/frame; cat /tmp/frame; grep 'spi0.1 .* tx=\\["+frame+"\\]' /tmp/frame")
	}
	b.run(t, send("listening", true))
	awaitRing("ff-00-00-ff")
	b.awaitPin(t, powerPin, true)
	// While the microphone is open, the ring shows that too.
	b.run(t, send("thinking", true)+send("listening", false))
	awaitRing("ff-ff-00-00")

	b.run(t, "systemctl kill -s KILL --kill-who=main agentd")
	awaitRing("ff-00-00-00")
	b.awaitPin(t, powerPin, false)
}

func actLED(t *testing.T, b *board) {
	const pin = 29
	b.run(t, "echo heartbeat >/sys/class/leds/ACT/trigger")
	b.configure(t, "leds: {board: act, theme: {listening: {pattern: solid}}}\nmqtt: {broker: \"\"}")
	b.await(t, `grep -F '[none]' /sys/class/leds/ACT/trigger`)
	b.run(t, send("listening", true))
	b.awaitPin(t, pin, true)
	b.run(t, send("listening", false))
	b.awaitPin(t, pin, false)
	b.run(t, "systemctl stop agentd; grep -F '[heartbeat]' /sys/class/leds/ACT/trigger; echo none >/sys/class/leds/ACT/trigger; systemctl start agentd")
}
