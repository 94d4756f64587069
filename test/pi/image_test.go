//go:build pi

package pi

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const unsavedWarning = "nothing can be saved in /var/lib/agentd"

// readOnlyRoot boots with nothing writable but /run, not even /tmp, and leaves the root writable again.
func readOnlyRoot(t *testing.T, b *board) {
	requireRuns := func(warnings int) {
		t.Helper()
		b.run(t, send("listening", true))
		b.awaitLamps(t, listeningPin)
		assert.Equal(t, "0", b.property(t, "NRestarts"))
		assert.Empty(t, b.status(t).Problems)
		log := b.run(t, "journalctl --sync; journalctl -o cat _SYSTEMD_INVOCATION_ID="+b.property(t, "InvocationID"))
		assert.Equal(t, warnings, strings.Count(log, unsavedWarning), log)
		assert.NotContains(t, log, "mkdir:")
		assert.NotContains(t, log, "chmod:")
	}
	// The image's defaults are in the main file, and the unit's own settings in a drop-in.
	b.run(t, write("/etc/agentd/agentd.yaml", lampsConfig)+write("/etc/agentd/agentd.yaml.d/90-unit.yaml", "device: {id: unit-7}")+
		"systemctl stop agentd; rm -r /var/lib/agentd; touch /read-only")
	b.reboot(t)
	assert.Contains(t, b.refuse(t, "mkdir /var/lib/agentd"), "Read-only file system")
	b.await(t, "systemctl is-active agentd")
	requireRuns(1)
	assert.Contains(t, b.run(t, "agentd status --json"), "unit-7")

	// A folder that the image's builder made as root, which cannot be handed over.
	b.run(t, "systemctl stop agentd; mount -o remount,rw /; mkdir /var/lib/agentd; mount -o remount,ro /; systemctl start agentd")
	requireRuns(1)

	// A data partition there, with a file from an image in which agentd had another uid.
	b.run(t, "systemctl stop agentd; mount -t tmpfs data /var/lib/agentd; install -o 555 -m 600 /dev/null /var/lib/agentd/old; systemctl start agentd")
	requireRuns(0)
	b.await(t, "test -e /var/lib/agentd/source-seen")
	assert.Equal(t, "700 agentd\n600 agentd", b.run(t, "stat -c '%a %U' /var/lib/agentd /var/lib/agentd/old"))

	b.run(t, `systemctl stop agentd; umount /var/lib/agentd; mount -o remount,rw /
		rm -r /read-only /var/lib/agentd /etc/agentd/agentd.yaml.d/90-unit.yaml; systemctl start agentd`)
	requireRuns(0)
	b.await(t, "test -e /var/lib/agentd/source-seen")
}

// documentedFile returns the block of docs/images.md that opens with a comment naming this path.
func documentedFile(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/images.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```\\w*\n((?:#!/bin/sh\n)?# " + regexp.QuoteMeta(path) + "\n.*?)\n```").FindSubmatch(page)
	require.NotNil(t, block, "docs/images.md has no %s", path)
	return string(block[1])
}

// withoutSystemd leaves BusyBox as the device's init, on a read-only root, so no step can follow it.
func withoutSystemd(t *testing.T, b *board) {
	const (
		launcher = "/usr/sbin/run-agentd"
		pid      = "$(cat /run/agentd.pid)"
		// This much of an inittab is any small image's own.
		inittab = `::sysinit:/bin/mount -t proc proc /proc
::sysinit:/bin/mount -t sysfs sysfs /sys
::sysinit:/bin/mount -t devtmpfs dev /dev
::sysinit:/bin/mount -t tmpfs -o mode=755 run /run
::sysinit:/bin/busybox mdev -s
::respawn:/usr/bin/serial-shell
`
	)
	b.run(t, write("/etc/agentd/agentd.yaml", lampsConfig)+
		write("/etc/inittab", inittab+documentedFile(t, "/etc/inittab"))+
		write("/etc/mdev.conf", "null root:root 666\n"+documentedFile(t, "/etc/mdev.conf"))+
		write(launcher, documentedFile(t, launcher))+"chmod +x "+launcher+`
		for tool in init start-stop-daemon; do ln -sf /bin/busybox /usr/sbin/$tool; done
		systemctl stop agentd; rm -r /var/lib/agentd; touch /read-only`)
	b.console.writeLine(t, "exec sudo systemctl reboot")
	b.shell.readUntil(t, "ready")
	assert.Equal(t, "/usr/bin/busybox", b.run(t, "readlink /proc/1/exe"))

	lights := func(flag string, pin int) {
		t.Helper()
		b.await(t, send(flag, true))
		b.awaitLamps(t, pin)
	}
	lights("listening", listeningPin)
	assert.Equal(t, "agentd", b.run(t, "stat -c %U /proc/"+pid))
	assert.Equal(t, "660 agentd", b.run(t, "stat -c '%a %G' /run/agentd/agentd.sock"))

	b.run(t, "kill -KILL "+pid)
	b.awaitLamps(t)
	lights("thinking", thinkingPin)

	b.run(t, write("/run/swapped.yaml", "leds: {driver: gpio, pins: {thinking: GPIO22}}\nmqtt: {broker: \"\"}")+
		"mount --bind /run/swapped.yaml /etc/agentd/agentd.yaml; agentd check; kill -HUP "+pid)
	b.awaitLamps(t, speakingPin)

	// QEMU keeps its pins through a halt, as a board that still has power does.
	b.start(t, "busybox halt")
	b.awaitLamps(t)
}
