//go:build pi

package pi

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withoutBroker = "\nmqtt: {broker: \"\"}\n"

func setMuted(muted bool) string {
	return fmt.Sprintf(`agentd send '{"event_type":"device.muted","payload":{"value":%t}}'`+"\n", muted)
}

func (b *board) awaitProblem(t *testing.T, text string) {
	t.Helper()
	b.await(t, "agentd status 2>&1 | grep -F '"+text+"'")
}

func pinsByChipAndName(t *testing.T, b *board) {
	const gclk = 4
	b.configure(t, `leds: {driver: gpio, pins: {listening: "gpiochip0:17", thinking: "pinctrl-bcm2835:GPIO27", speaking: GPIO_GCLK}}`+withoutBroker)
	for flag, pin := range map[string]int{"listening": 17, "thinking": 27, "speaking": gclk} {
		b.run(t, send(flag, true))
		b.awaitPin(t, pin, true)
		b.run(t, send(flag, false))
		b.awaitPin(t, pin, false)
	}

	// To the daemon, a new device node is a chip that came after periph had looked.
	b.run(t, "cp -a /dev/gpiochip0 /dev/unplugged; rm /dev/gpiochip0\n"+
		write("/etc/agentd/agentd.yaml", `leds: {board: respeaker-2mic, button: none, pins: {muted: "gpiochip4:22"}}`+withoutBroker)+"systemctl reload agentd")
	b.awaitProblem(t, "there is no GPIO chip for gpiochip4:22")
	b.run(t, "mv /dev/unplugged /dev/gpiochip0\n"+setMuted(true))
	b.awaitPin(t, 22, true)
	report, _ := b.try(t, "agentd doctor")
	assert.Regexp(t, `ok +mute_led .*gpiochip4:22`, report)
	b.run(t, "systemctl kill -s KILL agentd")
	b.awaitPin(t, 22, false)
}

func refusedPins(t *testing.T, b *board) {
	for pin, want := range map[string]string{"37": "header pin 37 is GPIO26", "GPIO48": "SD card", "GPIO3": "codec"} {
		assert.Contains(t, b.refuse(t, write("/tmp/pin.yaml", "leds: {button: "+pin+"}")+"agentd check --config /tmp/pin.yaml"), want)
	}

	// These registers hold each pin's function.
	functions := func() (all []uint32) {
		for i := range 6 {
			all = append(all, b.register(t, fmt.Sprintf("%x", 0x3f200000+4*i)))
		}
		return all
	}
	b.configure(t, withoutBroker)
	before := functions()
	b.configure(t, `leds: {driver: gpio, pins: {led: "gpiochip0:37", muted: SD_CLK_R}, button: GPIO14}
controls: {volume_up: GPIO8, volume_down: GPIO12, mute_button: SCL1}`+withoutBroker)
	for _, want := range []string{"GPIO37 is wired to Wi-Fi", "GPIO48 is wired to the SD card", "GPIO14: the serial port", "GPIO8: the SPI bus", "holds it", "codec"} {
		b.awaitProblem(t, want)
	}
	assert.Regexp(t, `FAIL +button .*serial port.*\n +fix: choose another pin`, b.refuse(t, "agentd doctor"))
	assert.Equal(t, before, functions())

	b.configure(t, "leds: {button: GPIO4}\ncontrols: {mute_button: GPIO_GCLK}"+withoutBroker)
	b.awaitProblem(t, "agentd has that line already")
}

// plugKeys makes the input device "pad", with KEY_VOLUMEUP and KEY_MICMUTE, which lasts until its unit is stopped.
const plugKeys = `modprobe uinput
systemd-run --unit=pad perl -e 'open(my $u, "+<", "/dev/uinput") or die;
	ioctl($u, 0x40045564, 1); ioctl($u, 0x40045565, 115); ioctl($u, 0x40045565, 248);
	syswrite($u, pack("a1116", "pad")); ioctl($u, 0x5501, 0) or die; sleep'
`

// inject is a script that has the kernel take one event as an input device's own.
func inject(node string, kind, code, value int) string {
	return fmt.Sprintf(`perl -e 'print pack("x16SSl x24", %d, %d, %d)' >%s`+"\n", kind, code, value, node)
}

func inputKeys(t *testing.T, b *board) {
	t.Run("64-bit", func(t *testing.T) { followKeys(t, b) })
	t.Run("32-bit", func(t *testing.T) {
		b.run(t, "install /home/pi/agentd-armhf /usr/bin")
		b.override(t, "ExecStart=\nExecStart=/usr/bin/agentd-armhf run\nSystemCallArchitectures=arm")
		followKeys(t, b)
	})
	b.configure(t, withoutBroker)
}

func followKeys(t *testing.T, b *board) {
	const (
		muteLED               = "leds: {board: respeaker-2mic, button: none, pins: {muted: GPIO22}}" + withoutBroker
		keyEvent, switchEvent = 1, 5
	)
	// gpio-keys reads its pin when it is first opened, and QEMU raises no edges, so the pin is set while it is unbound.
	slide := func(level int) {
		b.run(t, fmt.Sprintf(`echo buttons >/sys/bus/platform/drivers/gpio-keys/unbind
			value=$(output-pin 12); echo %d >$value; name=${value%%/value}; echo ${name##*gpio} >/sys/class/gpio/unexport
			echo buttons >/sys/bus/platform/drivers/gpio-keys/bind; udevadm settle`, level))
	}
	slide(1)
	b.configure(t, muteLED+"controls: {mute_switch: {device: buttons, key: SW_MUTE_DEVICE}}")
	b.awaitPin(t, 22, true)
	report, _ := b.try(t, "agentd doctor")
	assert.Regexp(t, `ok +mute_switch +SW_MUTE_DEVICE of buttons`, report)
	b.run(t, inject(b.inputNode(t, "buttons"), switchEvent, 14, 0))
	b.awaitPin(t, 22, false)
	b.run(t, inject(b.inputNode(t, "buttons"), switchEvent, 14, 1))
	b.awaitPin(t, 22, true)
	slide(0)
	b.awaitPin(t, 22, false)

	b.configure(t, muteLED+"controls: {mute_switch: {device: pad, key: KEY_MICMUTE}, volume_down: {device: pad, key: KEY_VOLUMEDOWN}}")
	b.awaitProblem(t, "there is no input device")
	b.run(t, plugKeys)
	b.awaitProblem(t, "agentd may not read /dev/input/event")
	pad := b.inputNode(t, "pad")
	b.run(t, "chown agentd "+pad)
	b.awaitProblem(t, "has no KEY_VOLUMEDOWN")
	b.run(t, inject(pad, keyEvent, 115, 1)+inject(pad, keyEvent, 248, 1))
	b.awaitPin(t, 22, true)
	b.run(t, "systemctl stop pad")
	b.awaitProblem(t, "there is no input device")
	require.True(t, b.status(t).Muted, "unplugging must not unmute")
	b.run(t, plugKeys)
	b.run(t, "chown agentd "+b.inputNode(t, "pad"))
	b.awaitPin(t, 22, false)
	b.run(t, "systemctl stop pad")
}
