package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindBoards(t *testing.T) {
	const twoMic = " 2 [seeed2micvoicec]: simple-card - seeed-2mic-voicecard\n"
	const voiceHAT = " 0 [sndrpigooglevoi]: RPi-simple - snd_rpi_googlevoicehat_soundcar\n"
	for name, c := range map[string]struct {
		product, cards, boot string
		want                 []string
	}{
		"no HAT":                    {cards: " 0 [Headphones     ]: bcm2835_headpho - bcm2835 Headphones\n"},
		"Seeed's 2-mic driver":      {cards: twoMic, want: []string{"respeaker-2mic", "adafruit-voice-bonnet"}},
		"its second version":        {cards: twoMic, boot: "dtoverlay=respeaker-2mic-v2_0\r\n", want: []string{"respeaker-2mic"}},
		"a commented overlay":       {boot: "#dtoverlay=seeed-4mic-voicecard\n"},
		"an overlay alone":          {boot: "dtoverlay=seeed-4mic-voicecard\n", want: []string{"respeaker-4mic"}},
		"an old overlay, and a HAT": {cards: voiceHAT, boot: "dtoverlay=seeed-4mic-voicecard\n", want: []string{"aiy-v1", "raspiaudio", none}},
		"an EEPROM":                 {product: "AIY Voice Hat\x00", cards: voiceHAT, want: []string{"aiy-v1"}},
		"another AIY board":         {product: "AIY VoiceBonnet\x00"},
	} {
		r := newRig(t)
		r.write("/sys/firmware/devicetree/base/hat/product", c.product)
		r.write("/proc/asound/cards", c.cards)
		r.write(bootConfigPath, c.boot)
		boards, _ := r.host.findBoards()
		assert.Equal(t, c.want, boards, name)
	}
}

func TestBoardsThatLookAlikeAreNeverGuessed(t *testing.T) {
	r := newRig(t)
	r.write("/proc/asound/cards", " 2 [seeed2micvoicec]: simple-card - seeed-2mic-voicecard\n")
	r.refuses(Options{Yes: true}, "Answer it with --board")
}

func TestSPIIsTurnedOnOnlyWhereItIsOff(t *testing.T) {
	for text, added := range map[string]string{
		"dtparam=audio=on,spi=on\n":         "",
		"[pi4]\n[all]\r\ndtparam=spi # x\n": "",
		"dtparam=spi=on\ndtparam=spi=off":   "\n" + spiLines,
		"[pi5]\ndtparam=spi=on\n":           "[all]\n" + spiLines,
		"a=1\r\n":                           "# Added by agentd setup, for the LEDs.\r\ndtparam=spi=on\r\n",
	} {
		r := newRig(t)
		r.write(bootConfigPath, text)
		assert.Contains(t, r.yes(Options{Board: "respeaker-2mic"}), "sudo reboot")
		assert.Equal(t, text+added, r.read(bootConfigPath))
	}
	r := newRig(t)
	r.write("/dev/spidev0.0", "")
	assert.NotContains(t, r.yes(Options{Board: "respeaker-2mic"}), "SPI")
}

func TestLinuxVoiceAssistantIsFound(t *testing.T) {
	r := newRig(t)
	r.write("/etc/systemd/system/wyoming-satellite.service", "[Service]\nExecStart=/home/pi/wyoming-satellite/script/run \\\n --name x\n")
	r.process(700, 1001, "docker-1f.scope", "python", "-m", "linux_voice_assistant", "--peripheral-port=6100")
	r.write("/run/user/1000/pulse/native", "")
	r.write("/run/user/1001/pulse/native", "")
	r.service(812, 0, "music.service", "/usr/bin/music")
	r.holdCard(812)
	output := r.yes(Options{})
	assert.Equal(t, "ws://127.0.0.1:6100", r.config().Sources.LVA.URL)
	assert.Equal(t, []string{"gpasswd --add voice audio", "loginctl enable-linger voice", "systemctl restart agentd.service"}, r.ran)
	assert.Contains(t, output, "voice's services are in the group audio only after a reboot")
}

func TestASatelliteThatIsNotRunningIsFoundByItsUnit(t *testing.T) {
	r := newRig(t)
	r.write("/etc/systemd/system/sat.service", "[Service]\nUser=voice\nExecStart=/opt/wyoming-satellite/script/run \\\n --event-uri tcp://127.0.0.1:${PORT} --snd-command 'aplay -D hw:1,0'\n")
	output := r.yes(Options{})
	assert.Contains(t, output, "wyoming-satellite, as sat.service (not running)")
	assert.Contains(t, output, "the option --event-uri tcp://127.0.0.1:10500")
	assert.Contains(t, output, "opens hw:1,0, which no route can reach. Change that to plughw:1,0")
	assert.Contains(t, r.ran, "gpasswd --add voice audio")
}

func TestOnlyARivalsOwnServiceIsTurnedOff(t *testing.T) {
	r := newRig(t)
	r.process(701, 0, "cron.service", "python3", "2mic_service.py")
	r.write("/lib/systemd/system/cron.service", "[Service]\nExecStart=/usr/sbin/cron -f\n")
	r.service(702, 0, "console.service", "python3", "respeaker_2mic_hat.py")
	r.write("/proc/self/cgroup", "0::/system.slice/console.service\n")
	r.write("/etc/systemd/system/console.service", "[Service]\nExecStart=/bin/sh\n")
	r.service(703, 0, "display.service", "display\x1b[2J")
	r.link("/proc/703/fd/5", "/dev/spidev0.1")
	r.write("/etc/systemd/system/idle.service", "[Service]\nExecStart=/usr/bin/python3 4mic_service.py\n")
	output := r.yes(Options{Board: "respeaker-2mic", Source: sourceLVA})
	assert.Contains(t, output, "python3 (process 701, user root) and agentd will fight over the LEDs")
	assert.Contains(t, output, "python3 (process 702, user root) and agentd will fight over the LEDs")
	assert.Contains(t, output, "display.service (process 703, user root) has the LEDs' SPI bus open")
	assert.Equal(t, []string{"/etc/systemd/system/idle.service.d"}, r.host.glob("/etc/systemd/system", "*.d"))
	assert.Equal(t, []string{"systemctl restart agentd.service"}, r.ran)
}

func TestTheSoundStack(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*rig)
		shows   string
		ran     []string
	}{
		"bare ALSA": {func(*rig) {}, "If the voice app is running, restart it", nil},
		"a user's server, holding the card": {func(r *rig) {
			r.write("/run/user/1000/pulse/native", "")
			r.process(600, 1000, "", "/usr/bin/pipewire")
			r.holdCard(600)
			r.disabled["pi: agentd-monitor.service"], r.stopped["pi: agentd-monitor.service"] = true, true
		}, "the PipeWire or PulseAudio of pi", []string{
			"loginctl enable-linger pi", "pi: systemctl enable agentd-monitor.service", "pi: systemctl start agentd-monitor.service",
		}},
		"a user who logs in at boot": {func(r *rig) {
			r.write("/run/user/1000/pulse/native", "")
			r.write("/etc/systemd/system/getty@tty1.service.d/autologin.conf", "ExecStart=\nExecStart=-/sbin/agetty --autologin pi --noclear %I\n")
		}, "the PipeWire or PulseAudio of pi", nil},
		"a system-wide server": {
			func(r *rig) { r.write(systemServerSocket, "") },
			"a system-wide PulseAudio", []string{"gpasswd --add agentd pulse-access", "systemctl restart agentd.service"},
		},
		"PipeWire alone": {func(r *rig) { r.write("/run/user/1000/pipewire-0", "") }, "sudo apt install pipewire-pulse", nil},
		"an app that holds the card, beside a user's server": {func(r *rig) {
			r.write("/run/user/1000/pulse/native", "")
			r.process(812, 1001, "", "/opt/rtc\x1b[2J", "--mic=hw:2", "--device=plughw:1,0")
			r.holdCard(812)
		}, "route ALSA's plughw", []string{"gpasswd --add voice audio"}},
		"an app that holds the card, as a service": {func(r *rig) {
			r.service(812, 1000, "rtc.service", "/opt/rtc")
			r.holdCard(812)
		}, "held open by rtc.service (process 812, user pi)", []string{"systemctl stop rtc.service", "systemctl start rtc.service"}},
		"an app that plays to the device agentd": {func(r *rig) {
			r.service(812, 1000, "rtc.service", "/opt/rtc")
			r.holdCard(812)
			r.loadPlugin(812)
		}, "Nothing to change.", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.yes(Options{Route: none, Group: new(true)})
			r.remove(recordPath)
			c.arrange(r)
			output := r.yes(Options{})
			assert.Contains(t, output, c.shows)
			assert.NotContains(t, output, "\x1b")
			assert.Equal(t, c.ran, r.ran)
		})
	}
}

func TestSeveralSoundServersNeedAnAnswer(t *testing.T) {
	r := newRig(t)
	r.host.invoker = ""
	r.write("/run/user/1000/pulse/native", "")
	r.write("/run/user/1001/pulse/native", "")
	r.refuses(Options{Yes: true}, "Answer it with --user (pi, voice)")
	assert.Contains(t, r.yes(Options{User: "voice"}), "the PipeWire or PulseAudio of voice\n")
}
