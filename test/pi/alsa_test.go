//go:build pi

package pi

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
)

const (
	cardStatus = "/proc/asound/Loopback/pcm0p/sub0/status"
	// maxUnheardLate is how long a device that merely stays open may hold the pin after the server's false.
	maxUnheardLate = 3*time.Second + maxLate
)

// appPlaysTo is a script that chooses the device for the app's next start.
func appPlaysTo(device string) string { return write("/etc/default/rtc-app", "DEVICE="+device) }

func installBesideApp(t *testing.T, b *board) {
	b.run(t, "systemctl enable --now sound-pin rtc-app")
	b.await(t, "grep RUNNING "+cardStatus)
	install(t, b)
	assert.Equal(t, "inactive", b.refuse(t, userRuns("systemctl --user is-active agentd-monitor")), "there is no sound server to follow")
}

func doctorNamesSetup(t *testing.T, b *board) {
	assert.Regexp(t, `FAIL +playback .*holds the sound card open.*\n +fix: sudo agentd setup\n`, b.refuse(t, "agentd doctor"))
}

func setUpALSA(t *testing.T, b *board) {
	b.run(t, "cp /etc/agentd/agentd.yaml /root/before-setup.yaml")
	b.setUp(t, lampAnswers)
}

func followsApp(t *testing.T, b *board) {
	b.await(t, "grep RUNNING "+cardStatus)
	b.followsSpeech(t, playback.Tap, rtcPlays("speech"), rtcPlays("speech"))
	b.run(t, "agentd doctor")
}

func followsAppAfterReboot(t *testing.T, b *board) {
	b.reboot(t)
	followsApp(t, b)
}

func greeting(t *testing.T, b *board) {
	greet := rtcPlays("greeting") + "; systemctl start rtc-app"
	b.run(t, "systemctl stop rtc-app")
	b.requireFollowed(t, b.turn(t, greet, 0.3), playback.Tap)

	// No route leads from hw: through the plugin, so agentd sees only that the card has opened.
	b.run(t, "systemctl stop rtc-app\n"+appPlaysTo("plug:hw:0"))
	pins := b.turn(t, greet, 2)
	require.NotEmpty(t, pins.whileHigh(soundPin).whileHigh(speakingPin))
	assert.Less(t, pins.lastFall(t, speakingPin).after-pins.lastFall(t, serverPin).before, maxUnheardLate)
	b.run(t, "grep RUNNING "+cardStatus+"; systemctl stop rtc-app; rm /etc/default/rtc-app")
}

// speakingLastsUntilDrained is for a player that closes the card with each reply, and goes around the plugin.
func speakingLastsUntilDrained(t *testing.T, b *board) {
	b.run(t, "systemctl restart agentd; agentd watch --json >/tmp/events 2>&1 &")
	b.await(t, "agentd status --json | grep '\"watchers\": *1'")
	// The card's status is trusted beyond the server's estimate only once it has closed with two replies.
	const play = "aplay -q -D plug:hw:0 -B 2000000 /home/pi/"
	for range 2 {
		b.turn(t, play+"greeting.wav", 1)
	}

	// A Pi's wall clock jumps when it first reaches a time server. That must neither end nor hold a reply.
	const jumpClock = "(sleep 2; date -s '+1 year'; sleep 2; date -s '-1 hour') & "
	b.requireFollowed(t, b.turn(t, jumpClock+play+"speech.wav", 1), playback.ALSA)
	b.run(t, `grep '"speaking_ended"' /tmp/events | tail -n 1 | grep '"ended_by":"stream"'`)
}

func follows32BitPlayer(t *testing.T, b *board) {
	// PulseAudio's hook needs a 32-bit library of its own, which the guest lacks.
	const pulseHook = "/etc/alsa/conf.d/99-pulse.conf"
	b.run(t, "systemctl stop rtc-app; test -e /etc/alsa/conf.d/99-agentd-default.conf; mv "+pulseHook+" /root")
	b.run(t, "aplay-armhf -q /home/pi/greeting.wav")
	b.requireFollowed(t, b.turn(t, "aplay-armhf -q /home/pi/speech.wav", 1), playback.Tap)
	b.run(t, "mv /root/99-pulse.conf "+pulseHook)
}

func setUpTwice(t *testing.T, b *board) {
	const identify = "find /etc -type f -path '*agentd*' | sort | xargs md5sum; systemctl show agentd -p MainPID"
	b.run(t, "systemctl start rtc-app")
	b.await(t, "grep RUNNING "+cardStatus)
	before := b.run(t, identify)
	assert.Contains(t, b.setUp(t, nil), "Nothing to change.")
	assert.Equal(t, before, b.run(t, identify))
}

func undoSetup(t *testing.T, b *board) {
	b.enter(t, "sudo agentd setup --undo", nil)
	b.run(t, "diff /root/before-setup.yaml /etc/agentd/agentd.yaml")
	assert.Empty(t, b.run(t, "find /etc -name '99-agentd*' -o -name setup.json"))
	b.run(t, appPlaysTo("plughw:0,0")+"systemctl restart rtc-app")
	b.await(t, "grep RUNNING "+cardStatus)
	doctorNamesSetup(t, b)
}

func setUpCrowdedDevice(t *testing.T, b *board) {
	// The rival is the LED service of wyoming-satellite's tutorial, which has the satellite's unit require it.
	b.run(t, startBroker+write("/opt/2mic_service.py", "sleep infinity")+
		write("/etc/systemd/system/2mic_leds.service", "[Service]\nExecStart=/bin/sh /opt/2mic_service.py")+
		write("/etc/systemd/system/voice.service", "[Unit]\nRequires=2mic_leds.service\n[Service]\nExecStart=/bin/sleep infinity")+
		"systemctl daemon-reload; systemctl start voice")
	replies := answers{"user name": "kitchen", "password?": "hunter2"}
	maps.Copy(replies, lampAnswers)
	assert.NotContains(t, b.setUp(t, replies), "hunter2")
	assert.Equal(t, "inactive\nactive", b.run(t, "systemctl is-active 2mic_leds voice"))
	assert.Equal(t, "600 root", b.run(t, "stat -c '%a %U' /etc/agentd/mqtt-password"))
	b.refuse(t, "grep hunter2 /etc/agentd/agentd.yaml")
	b.await(t, `agentd status --json | grep '"connected": *true'`)
	followsApp(t, b)
}

func audioOutlivesPackage(t *testing.T, b *board) {
	requirePlays := func(devices ...string) {
		t.Helper()
		for _, device := range devices {
			b.start(t, userRuns("aplay -q -D "+device+" /home/pi/greeting.wav"))
			b.awaitPin(t, soundPin, true)
			output, ok := b.finish(t)
			require.True(t, ok, output)
			assert.Empty(t, output, device)
		}
	}
	b.run(t, "systemctl disable --now rtc-app")
	b.enter(t, "sudo agentd setup --route default", nil)
	b.enter(t, "sudo apt remove agentd", nil)
	b.run(t, "test -e /etc/alsa/conf.d/99-agentd-default.conf; test ! -e /usr/lib/agentd")
	requirePlays("agentd", "default")

	b.enter(t, "sudo apt purge agentd", nil)
	assert.Empty(t, b.run(t, findFiles+"; "+findState))
	requirePlays("default")
}
