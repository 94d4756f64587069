//go:build pi

package pi

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/daemon/socket"
	"agentd/playback"
	"agentd/test/testbed"
)

func killLowersPins(t *testing.T, b *board) {
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
	pid := b.property(t, "MainPID")
	b.run(t, "kill -KILL "+pid)
	b.awaitLamps(t)

	b.awaitNewDaemon(t, pid)
	b.run(t, send("thinking", true))
	b.awaitLamps(t, thinkingPin)
	b.awaitMonitor(t)
}

// staysDown requires that the service keeps its state while the user's monitor tries to reach it.
func (b *board) staysDown(t *testing.T, state string) {
	t.Helper()
	started := b.property(t, "ExecMainStartTimestampMonotonic")
	b.run(t, userRuns("systemctl --user restart agentd-monitor")+"; sleep 3; test ! -e "+socket.MonitorPath)
	assert.NotEqual(t, "0", b.monitorPID(t))
	assert.Equal(t, state, b.property(t, "ActiveState"))
	assert.Equal(t, started, b.property(t, "ExecMainStartTimestampMonotonic"))
}

func eventWaitsInSocket(t *testing.T, b *board) {
	b.run(t, "systemctl stop agentd")
	b.staysDown(t, "inactive")
	assert.Equal(t, "success", b.property(t, "Result"))
	assert.Empty(t, b.lamps(t))
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
	b.awaitMonitor(t)
}

func watchdog(t *testing.T, b *board) {
	fed := b.property(t, "WatchdogTimestampMonotonic")
	pid := b.property(t, "MainPID")
	b.await(t, "test $(systemctl show agentd --value -p WatchdogTimestampMonotonic) != "+fed)
	assert.Equal(t, pid, b.property(t, "MainPID"))

	b.override(t, "WatchdogSec=8")
	b.run(t, "systemctl restart agentd")
	pid = b.property(t, "MainPID")
	b.run(t, "kill -STOP "+pid)
	b.awaitNewDaemon(t, pid)
	b.run(t, "journalctl -u agentd | grep 'Watchdog timeout'")
}

func badConfig(t *testing.T, b *board) {
	b.configure(t, lampsConfig)
	b.run(t, send("listening", true)+"echo 'ledz: {}' >>/etc/agentd/agentd.yaml")
	b.refuse(t, "systemctl reload agentd")
	b.awaitLamps(t, listeningPin)

	b.refuse(t, "systemctl restart agentd")
	b.await(t, "systemctl is-failed agentd")
	b.staysDown(t, "failed")
	assert.Equal(t, "78", b.property(t, "ExecMainStatus"))
	assert.Empty(t, b.lamps(t))
	assert.Regexp(t, `FAIL +config +/etc/agentd/agentd.yaml:\d+: .*ledz`, b.refuse(t, "agentd doctor"))

	b.configure(t, lampsConfig)
	b.run(t, send("thinking", true))
	b.awaitLamps(t, thinkingPin)
	b.awaitMonitor(t)
}

func socketGroup(t *testing.T, b *board) {
	assert.Contains(t, b.refuse(t, asUser+"agentd status"), "agentd group")
	b.run(t, "usermod -aG agentd pi")
	b.run(t, asUser+"agentd status")
}

// startBroker is a script that starts a broker with one login.
var startBroker = write("/tmp/broker.conf", "listener 1883 127.0.0.1\npassword_file /tmp/logins") + `
	mosquitto_passwd -b -c /tmp/logins kitchen hunter2
	chown mosquitto /tmp/logins
	mosquitto -d -c /tmp/broker.conf
`

func credential(t *testing.T, b *board) {
	b.run(t, startBroker+"umask 077; echo hunter2 >/etc/agentd/mqtt-password")
	b.override(t, "LoadCredential=mqtt-password:/etc/agentd/mqtt-password")
	b.configure(t, "mqtt: {username: kitchen, password_file: mqtt-password}")
	b.await(t, `agentd status --json | grep '"connected": *true'`)
	// Only the service has the credential, and doctor takes its word.
	assert.Regexp(t, "ok +mqtt", b.run(t, asUser+"agentd doctor"))
	b.run(t, "rm /etc/agentd/mqtt-password")
}

// nativeLibrary has the stand-in for Agora's library log in, and call back from its own thread.
func nativeLibrary(t *testing.T, b *board) {
	b.run(t, write("/tmp/cloud.pl", `
		use IO::Socket::UNIX;
		umask 0;
		my $bridge = IO::Socket::UNIX->new(Local => "/run/cloud", Listen => 1)->accept;
		my $event = '{"event_type":"state.listening","payload":{"value":true}}';
		while (<$bridge>) {
			print $bridge "event 0 0\n" if /^login/;
			print $bridge "subscribed 0\nmessage ", length $event, " 0 agent\n$event" if /^subscribe/;
		}`)+"cp /home/pi/libagora.so /opt; perl /tmp/cloud.pl &")
	b.await(t, "test -S /run/cloud")
	b.configure(t, lampsConfig+"sources: {rtm: {library: /opt/libagora.so, app_id: "+testbed.AgoraAppID+", user_id: leds, channel: kitchen}}")
	b.awaitLamps(t, listeningPin)
}

func doctor(t *testing.T, b *board) {
	b.run(t, "chgrp root /dev/spidev0.0")
	b.configure(t, "leds: {board: respeaker-2mic}\nmqtt: {broker: \"\"}")
	report := b.refuse(t, "agentd doctor")
	assert.Regexp(t, `FAIL +leds .*/dev/spidev0.0.*\n +fix: .*udevadm trigger`, report)

	b.run(t, "udevadm trigger --settle -s spidev")
	// The login user is in neither the spi nor the gpio group, which does not matter to the service.
	b.await(t, asUser+"agentd doctor")

	b.run(t, "mv /dev/spidev0.0 /dev/hidden0; mv /dev/spidev0.1 /dev/hidden1; systemctl restart agentd")
	assert.Regexp(t, `SPI is not enabled\n +fix: sudo raspi-config`, b.refuse(t, "agentd doctor"))
	b.run(t, "mv /dev/hidden0 /dev/spidev0.0; mv /dev/hidden1 /dev/spidev0.1")
}

func userUnit(t *testing.T, b *board) {
	// The user's manager takes new groups when it starts.
	b.run(t, `systemctl disable --now agentd.socket agentd
		usermod -aG gpio,spi pi
		systemctl restart user@1000`)
	b.run(t, asUser+write("/home/pi/.config/agentd/agentd.yaml", lampsConfig)+
		write("/home/pi/.config/pulse/default.pa", "load-module module-native-protocol-unix\nload-module module-alsa-sink device=hw:0 rate=16000")+`
		systemctl --user enable --now pulseaudio.socket pulseaudio
		systemctl --user enable --now agentd
		`+send("listening", false))
	b.await(t, asUser+"agentd doctor")
	assert.Regexp(t, `ok +config +/home/pi/.config/agentd/agentd.yaml`, b.run(t, asUser+"agentd doctor"))

	// Root plays the server, and reaches the user's daemon through this link.
	b.run(t, "ln -s /run/user/1000/agentd/agentd.sock "+socket.SystemPath)
	b.requireFollowed(t, b.turn(t, userRuns("paplay /home/pi/speech.wav"), 1), playback.Pulse)
	b.run(t, "rm "+socket.SystemPath)

	b.run(t, asUser+"systemctl --user reload agentd\n"+send("listening", true))
	b.awaitLamps(t, listeningPin)
	b.run(t, asUser+"systemctl --user disable --now agentd.socket agentd")
	b.awaitLamps(t)

	// An upgrade must not bring the system service back to fight over the pins.
	b.run(t, installNext)
	assert.Equal(t, "inactive\ndisabled", b.refuse(t, "systemctl is-active agentd || systemctl is-enabled agentd.socket"))
	b.run(t, "sleep 3; test ! -e "+socket.MonitorPath+"; "+userRuns("systemctl --user is-active agentd-monitor"))
}

func leaveUserUnit(t *testing.T, b *board) {
	const light = `{"version":1,"on":false,"effect":"solid","brightness":200}`
	b.run(t, asUser+write("/home/pi/.config/agentd/light.json", light)+"systemctl --user enable --now agentd")
	b.setUp(t, lampAnswers)
	assert.Equal(t, "agentd\n"+light, b.run(t, "cd /var/lib/agentd; stat -c %U light.json; cat light.json"))
	assert.Equal(t, "active\nenabled", b.run(t, "systemctl is-active agentd; systemctl is-enabled agentd"))
	assert.Equal(t, "inactive", b.refuse(t, userRuns("systemctl --user is-active agentd")))
	b.requireFollowed(t, b.turn(t, userRuns("paplay /home/pi/speech.wav"), 1), playback.Pulse)
}
