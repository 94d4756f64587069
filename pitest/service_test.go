//go:build pi

package pitest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/internal/testbed"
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
}

func eventWaitsInSocket(t *testing.T, b *board) {
	b.run(t, "systemctl stop agentd")
	assert.Equal(t, "success", b.property(t, "Result"))
	assert.Empty(t, b.lamps(t))
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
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
	assert.Equal(t, "78", b.property(t, "ExecMainStatus"))
	assert.Empty(t, b.lamps(t))
	assert.Regexp(t, `FAIL +config +/etc/agentd/agentd.yaml:\d+: .*ledz`, b.refuse(t, "agentd doctor"))

	b.configure(t, lampsConfig)
	b.run(t, send("thinking", true))
	b.awaitLamps(t, thinkingPin)
}

func credential(t *testing.T, b *board) {
	b.run(t, write("/tmp/broker.conf", "listener 1883 127.0.0.1\npassword_file /tmp/logins")+`
		mosquitto_passwd -b -c /tmp/logins kitchen hunter2
		chown mosquitto /tmp/logins
		mosquitto -d -c /tmp/broker.conf
		umask 077; echo hunter2 >/etc/agentd/mqtt-password`)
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
		}`)+"perl /tmp/cloud.pl &")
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
	b.run(t, `systemctl disable --now agentd.socket agentd
		usermod -aG gpio,spi pi
		loginctl enable-linger pi`)
	b.await(t, "systemctl is-active user@1000")
	b.run(t, asUser+write("/home/pi/.config/agentd/agentd.yaml", lampsConfig)+
		write("/home/pi/.config/pulse/default.pa", "load-module module-native-protocol-unix\nload-module module-null-sink norewinds=1")+`
		systemctl --user enable --now pulseaudio.socket pulseaudio
		systemctl --user enable --now agentd`)
	b.await(t, asUser+"agentd doctor")
	assert.Regexp(t, `ok +config +/home/pi/.config/agentd/agentd.yaml`, b.run(t, asUser+"agentd doctor"))

	b.run(t, asUser+send("speaking", true)+"pacat --rate 8000 --channels 1 --latency-msec 500 /dev/urandom & echo $! >/tmp/pacat.pid")
	b.await(t, asUser+"pactl list short sink-inputs | grep .")
	b.run(t, asUser+send("speaking", false))
	b.holdsSpeaking(t)
	b.run(t, "kill $(cat /tmp/pacat.pid)")
	b.awaitLamps(t)

	b.run(t, asUser+"systemctl --user reload agentd\n"+send("listening", true))
	b.awaitLamps(t, listeningPin)
	b.run(t, asUser+"systemctl --user disable --now agentd.socket agentd")
	b.awaitLamps(t)

	// An upgrade must not bring the system service back to fight over the pins.
	b.run(t, "dpkg -i "+deb(nextVersion))
	assert.Equal(t, "inactive\ndisabled", b.refuse(t, "systemctl is-active agentd || systemctl is-enabled agentd.socket"))
	b.run(t, "systemctl enable --now agentd")
}
