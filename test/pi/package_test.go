//go:build pi

package pi

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/daemon/socket"
	"agentd/playback"
)

const (
	// findFiles lists what was installed, and the links that enable the units.
	findFiles = "find /etc/systemd /usr -name '*agentd*'"
	// findState lists what only a purge deletes.
	findState = "find /etc/alsa -name '*agentd*'; find /etc /var/lib /run -maxdepth 1 -name 'agentd*'"

	installNext = "dpkg -i /home/pi/next.deb"
)

func install(t *testing.T, b *board) {
	command, _ := readmeCommands(t)
	b.enter(t, command, nil)
	b.run(t, "systemctl is-active agentd; systemctl is-enabled agentd; systemctl is-enabled agentd.socket")
	assert.Contains(t, b.run(t, "agentd version"), firstVersion)

	process := "/proc/" + b.property(t, "MainPID")
	assert.Equal(t, "agentd", b.run(t, "stat -c %U "+process))
	assert.Regexp(t, `(?s)CapBnd:\t0{16}\n.*NoNewPrivs:\t1\nSeccomp:\t2\n`, b.run(t, "cat "+process+"/status"))

	assert.Equal(t, "660 agentd", b.run(t, "stat -c '%a %G' /run/agentd/agentd.sock"))
	assert.Equal(t, "660 audio", b.run(t, "stat -c '%a %G' "+socket.MonitorPath))
	assert.Contains(t, b.refuse(t, asUser+"agentd status"), "agentd group")
}

func upgradeFromRelease(t *testing.T, b *board) {
	b.run(t, "dpkg -i /home/pi/old.deb; test ! -e "+socket.MonitorPath)
	b.configure(t, "leds: {driver: file, path: /run/agentd/frames, count: 1}\nmqtt: {broker: \"\"}")
	const light = "/var/lib/agentd/light.json"
	b.run(t, write(light, `{"version":1,"on":true,"color":{"r":0,"g":255,"b":0},"effect":"solid","brightness":255}`)+"chown agentd: "+light)
	// The options are dpkg's default answer, for when the shipped config has changed too.
	b.run(t, "dpkg --force-confold -i /home/pi/next.deb; test ! -e /usr/share/agentd/asound.conf")
	b.await(t, "tail -n 1 /run/agentd/frames | grep ' 00ff00'")
	b.run(t, "rm "+light)
	b.configure(t, lampsConfig)
	assert.Equal(t, "enabled", b.run(t, "systemctl --global is-enabled agentd-monitor"))
	b.requireFollowed(t, b.turn(t, userRuns("aplay -q -D agentd /home/pi/speech.wav"), 1), playback.Tap)
}

func upgrade(t *testing.T, b *board) {
	const identify = "stat -c %i /run/agentd/agentd.sock; md5sum /etc/agentd/agentd.yaml"
	b.configure(t, lampsConfig)
	before, monitor := b.run(t, identify), b.monitorPID(t)
	b.run(t, installNext)
	assert.Equal(t, before, b.run(t, identify))
	assert.NotEqual(t, monitor, b.monitorPID(t))
	b.awaitMonitor(t)
	assert.Regexp(t, `"version": *"`+nextVersion+`"`, b.run(t, "agentd status --json"))
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
}

func removeAndPurge(t *testing.T, b *board) {
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
	b.run(t, "dpkg --remove agentd; test ! -e "+socket.MonitorPath)
	assert.Equal(t, "0", b.monitorPID(t))
	assert.Empty(t, b.lamps(t))
	b.run(t, "test ! -e /usr/bin/agentd; test ! -e /run/agentd/agentd.sock; grep GPIO17 /etc/agentd/agentd.yaml")

	b.run(t, installNext+"\n"+send("thinking", true))
	b.awaitLamps(t, thinkingPin)
	b.awaitMonitor(t)

	b.run(t, "dpkg --purge agentd")
	assert.Empty(t, b.run(t, findFiles+"; "+findState))
}

func tarball(t *testing.T, b *board) {
	const name = "agentd_" + nextVersion + "_arm64"
	b.run(t, write("/etc/agentd/agentd.yaml", lampsConfig)+"cd /tmp; tar xf /home/pi/next.tar.gz; "+name+"/install.sh")
	assert.Equal(t, "/usr/local/bin/agentd", b.run(t, "readlink /proc/"+b.property(t, "MainPID")+"/exe"))
	b.awaitMonitor(t)
	assert.Equal(t, "/usr/local/bin/agentd", b.run(t, "readlink /proc/"+b.monitorPID(t)+"/exe"))
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)

	b.run(t, "/tmp/"+name+"/install.sh uninstall")
	assert.Equal(t, "0", b.monitorPID(t))
	assert.Empty(t, b.lamps(t))
	assert.Empty(t, b.run(t, findFiles))
	b.run(t, "grep GPIO17 /etc/agentd/agentd.yaml")
}
