//go:build pi

package pi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/internal/health"
)

const tracing = "/sys/kernel/tracing"

// redWhileListening is a config for some colour LEDs.
func redWhileListening(leds string) string {
	return "leds: {" + leds + `, theme: {listening: {pattern: solid, color: "#ff0000"}}}` + "\nmqtt: {broker: \"\"}"
}

// traceEvents has the kernel log one kind of event, from now until the step ends.
func (b *board) traceEvents(t *testing.T, event string) {
	t.Helper()
	enable := tracing + "/events/" + event + "/enable"
	b.run(t, "echo >"+tracing+"/trace; echo 1 >"+enable)
	t.Cleanup(func() { b.run(t, "echo 0 >"+enable) })
}

// awaitCode waits until the daemon reports a problem with this code.
func (b *board) awaitCode(t *testing.T, code string) (found health.Problem) {
	t.Helper()
	eventually(t, func() (string, bool) {
		problems := b.status(t).Problems
		for _, found = range problems {
			if found.Code == code {
				return "", true
			}
		}
		return fmt.Sprint(problems), false
	})
	return found
}

func multicolorLED(t *testing.T, b *board) {
	const findLED = "ls /sys/class/leds | grep :rgb:"
	colors := b.plugIn(t, "uhid", "hid-device gamepad")
	b.await(t, findLED)
	b.configure(t, redWhileListening(`driver: multicolor, names: {led: "`+b.run(t, "udevadm settle; "+findLED)+`"}`))
	b.run(t, send("listening", true))
	b.await(t, "tail -n 1 "+colors+" | grep ff0000")
	b.run(t, send("listening", false))
	b.await(t, "tail -n 1 "+colors+" | grep 000000")
	b.run(t, "systemctl stop agentd")
}

func markIIRing(t *testing.T, b *board) {
	b.traceEvents(t, "i2c/i2c_write")
	awaitRing := func(color string) {
		t.Helper()
		// Each write starts with the number of its first LED. The flag is i2c-dev's own I2C_M_DMA_SAFE.
		want := "i2c-1 #0 a=004 f=0200 l=31 [00" + strings.Repeat("-"+color, 10) + "]\n" +
			"i2c-1 #0 a=004 f=0200 l=7 [0a" + strings.Repeat("-"+color, 2) + "]"
		eventually(t, func() (string, bool) {
			last := b.run(t, "tail -n 2 "+tracing+"/trace | sed 's/.*i2c_write: //'")
			return last, last == want
		})
	}
	b.configure(t, redWhileListening("driver: sj201"))
	b.run(t, send("listening", true))
	awaitRing("ff-00-00")
	b.run(t, "systemctl stop agentd")
	awaitRing("00-00-00")
}

// latePIOStrip shows that a major number which appears after the start is admitted. Only its subsystem's name differs from a Pi 5's.
func latePIOStrip(t *testing.T, b *board) {
	const rules = "/run/udev/rules.d/61-stand-in.rules"
	b.run(t, `mkdir -p /run/udev/rules.d /run/class/ws2812-pio-rp1/ws2812-pio-rp1
		sed -n 's/^SUBSYSTEM=="ws2812-pio-rp1"/SUBSYSTEM=="cuse"/p' /usr/lib/udev/rules.d/60-agentd.rules >`+rules+"; udevadm control --reload")
	t.Cleanup(func() { b.run(t, "rm "+rules) })
	b.override(t, "BindReadOnlyPaths=/run/class:/sys/class")
	b.configure(t, redWhileListening("driver: ws2812-pio, path: /dev/ws2812-pio-rp1, count: 2"))
	b.awaitCode(t, "no_pio")

	pid := b.property(t, "MainPID")
	frames := b.plugIn(t, "cuse", "pio-strip")
	b.awaitNewDaemon(t, pid)
	b.run(t, send("listening", true))
	b.await(t, "tail -n 1 "+frames+" | grep -x ff000000ff000000")
	b.run(t, "systemctl stop agentd")
}

func ws2812Refused(t *testing.T, b *board) {
	const (
		bootConfig = "/boot/firmware/config.txt"
		transfers  = "grep spi_transfer_stop " + tracing + "/trace"
	)
	b.run(t, "systemctl stop agentd")
	b.traceEvents(t, "spi/spi_transfer_stop")
	b.configure(t, redWhileListening("driver: ws2812, count: 2"))
	assert.Contains(t, b.awaitCode(t, "spi_timing").Message, "bit-banged")

	// With the bus's driver hidden, it passes for a Pi 3's own.
	b.override(t, "InaccessiblePaths=/sys/class/spi_master")
	b.run(t, write(bootConfig, "dtparam=spi=on")+"systemctl restart agentd\n"+send("listening", true))
	assert.Contains(t, b.awaitCode(t, "core_clock").Fix, "core_freq=250")
	b.run(t, "systemctl stop agentd")
	b.refuse(t, transfers)

	// This is how the files look after the fix and a reboot.
	b.run(t, write(bootConfig, "core_freq_fixed=1")+"touch -d 2000-01-01 "+bootConfig+"; rm /run/agentd/core-clock\n"+send("listening", true))
	b.await(t, transfers)
	b.run(t, "systemctl stop agentd; rm "+bootConfig)
}
