//go:build pi

package pi

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// plugIn runs one of the programs in devices/ until the step ends. It returns the file that has its output.
func (b *board) plugIn(t *testing.T, module, command string) (output string) {
	t.Helper()
	output = "/run/" + strings.Fields(command)[0] + ".out"
	pid := b.run(t, "modprobe "+module+"; perl /home/pi/"+command+" >"+output+" 2>&1 & echo $!")
	t.Cleanup(func() { b.run(t, "kill "+pid) })
	return output
}

// inputNode waits for an input device, and returns its event node once udev has seen it.
func (b *board) inputNode(t *testing.T, name string) string {
	t.Helper()
	find := "ls -d $(dirname $(grep -lx " + name + " /sys/class/input/input*/name))/event*"
	b.await(t, find)
	return "/dev/input/" + b.run(t, "udevadm settle; basename $("+find+")")
}

func installBesideHardware(t *testing.T, b *board) {
	b.run(t, "echo i2c-dev >/etc/modules-load.d/i2c.conf; modprobe i2c-dev; udevadm settle; test -c /dev/i2c-1")
	install(t, b)
}

// admitsJustItsDevices opens nodes from within the shipped unit. The board's own were there before the package.
func admitsJustItsDevices(t *testing.T, b *board) {
	b.plugIn(t, "uhid", "hid-device keyboard")
	buttons, keyboard := b.inputNode(t, "buttons"), b.inputNode(t, "keyboard")
	b.run(t, "modprobe dummy_hcd; udevadm settle; mknod -m 666 /dev/i2c-2 c 89 2")
	t.Cleanup(func() { b.run(t, "rm /dev/i2c-2; modprobe -r dummy_hcd") })
	hub := b.run(t, "ls /dev/bus/usb/*/001")

	const opens, bySandbox, byMode = "opens", "Operation not permitted", "Permission denied"
	want := []string{
		"+< /dev/gpiochip0: " + opens,
		"+< /dev/spidev0.0: " + opens,
		"+< /dev/i2c-1: " + opens,
		"+< /dev/i2c-2: " + bySandbox,
		"< " + buttons + ": " + opens,
		"> " + buttons + ": " + bySandbox,
		"< " + keyboard + ": " + byMode,
		"< " + hub + ": " + bySandbox,
		"> " + hub + ": " + byMode,
	}
	b.run(t, write("/run/nodes", strings.Join(want, "\n"))+
		write("/run/open.pl", `for (<>) { my ($mode, $path) = /(\S+) (.*):/; print "$mode $path: ", open(F, $mode, $path) ? "opens" : $!, "\n" }`))
	b.override(t, "ExecStartPost=/bin/sh -c 'perl /run/open.pl /run/nodes >/run/agentd/opened'")
	assert.Equal(t, want, strings.Split(b.run(t, "systemctl restart agentd; cat /run/agentd/opened"), "\n"))
	assert.Equal(t, "660 input", b.run(t, "stat -c '%a %G' "+buttons), "other programs keep the buttons")
}
