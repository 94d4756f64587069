package setup

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
)

// newSatelliteRig is the device that wyoming-satellite's tutorial builds, here on a 4-mic HAT.
func newSatelliteRig(t *testing.T) *rig {
	r := newRig(t)
	r.write("/proc/asound/cards", " 1 [seeed4micvoicec]: seeed-4mic-voic - seeed-4mic-voicecard\n")
	r.service(700, 0, "wyoming-satellite.service", "python3", "-m", "wyoming_satellite", "--event-uri", "tcp://127.0.0.1:10555",
		"--mic-command", "arecord -D hw:1,0", "--snd-command", "aplay -D plughw:CARD=Headphones,DEV=0 -r 22050")
	r.service(701, 0, "4mic_leds.service", "python3", "/home/pi/wyoming-satellite/examples/4mic_service.py")
	r.after["systemctl restart 4mic_leds.service"] = func() { r.remove("/proc/701") }
	r.after["systemctl start 4mic_leds.service"] = func() {
		r.process(701, 0, "4mic_leds.service", "python3", "/home/pi/wyoming-satellite/examples/4mic_service.py")
	}
	// Logging in to run setup has started a sound server, which the satellite does not use.
	r.write("/run/user/1000/pulse/native", "")
	return r
}

const rivalPath = "/etc/systemd/system/4mic_leds.service.d/50-agentd.conf"

func TestASatelliteIsSetUpFromWhatIsFound(t *testing.T) {
	r := newSatelliteRig(t)
	shipped := strings.Split(r.read(config.DefaultPath), "\n")
	output := r.yes(Options{})

	changed := slices.DeleteFunc(strings.Split(r.read(config.DefaultPath), "\n"), func(line string) bool { return slices.Contains(shipped, line) })
	assert.Len(t, strings.Split(r.read(config.DefaultPath), "\n"), len(shipped))
	require.Len(t, changed, 4)
	for i, start := range []string{"  board: respeaker-4mic  ", `  broker: ""  `, "  wyoming:  ", "    listen: tcp://127.0.0.1:10555 "} {
		assert.Regexp(t, "^"+start+" *# ", changed[i])
	}
	assert.True(t, turnsSPIOn(r.read(bootConfigPath)))
	assert.Contains(t, output, "sudo reboot")
	assert.Contains(t, r.read(routePath(routePlughw)), "plughw")
	assert.Contains(t, r.read(rivalPath), "ConditionPathExists=!/usr/bin/agentd")
	assert.Equal(t, []string{"systemctl restart 4mic_leds.service", "systemctl restart agentd.service"}, r.ran)
}

func TestASecondRunChangesNothing(t *testing.T) {
	for name, first := range map[string]Options{
		"after taking every suggestion": {},
		"after declining each":          {Board: none, Source: sourceApp, Route: none, Group: new(false)},
		"after declining each offer":    {SPI: new(false), DisableRivals: new(false)},
		"after other answers":           {Pins: "17, 27, 22", Source: sourceLVA, Route: routeDefault},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSatelliteRig(t)
			r.yes(first)
			before := r.files()
			assert.Contains(t, r.yes(Options{}), "Nothing to change.")
			assert.Equal(t, before, r.files())
			assert.Empty(t, r.ran)
		})
	}
}

func TestADryRunShowsTheChangesAndMakesNone(t *testing.T) {
	r := newSatelliteRig(t)
	before := r.files()
	output := r.yes(Options{DryRun: true})
	assert.Contains(t, output, `leds.board: "respeaker-4mic"`)
	assert.Contains(t, output, "add dtparam=spi=on to "+bootConfigPath)
	assert.Equal(t, before, r.files())
	assert.Empty(t, r.ran)
}

func TestWithNoTerminalEachOpenQuestionNamesItsFlag(t *testing.T) {
	r := newSatelliteRig(t)
	options := Options{NoTest: true}
	for _, next := range []struct {
		flag   string
		answer func()
	}{
		{"--board", func() { options.Board = "ReSpeaker-4Mic" }},
		{"--spi", func() { options.SPI = new(true) }},
		{"--source", func() { options.Source = sourceWyoming }},
		{"--disable-rivals", func() { options.DisableRivals = new(true) }},
		{"--route", func() { options.Route = routePlughw }},
		{"--broker", func() { options.Broker = "OFF" }},
	} {
		r.refuses(options, "Answer it with "+next.flag)
		next.answer()
	}
	_, err := r.try(options)
	require.NoError(t, err)
	assert.Equal(t, "respeaker-4mic", r.config().LEDs.Board)
}

func TestBadAnswersChangeNothing(t *testing.T) {
	for message, options := range map[string]Options{
		`"seeed" is no answer for --board (act, `:    {Board: "seeed"},
		"--pins needs --board gpio":                  {Board: "act", Pins: "GPIO17"},
		"for the pins, give one pin":                 {Pins: "GPIO17,GPIO27"},
		"would not be valid: leds.pins.led":          {Pins: "GPIO99"},
		"Answer it with --pins":                      {Board: "gpio"},
		`there is no user "bob"`:                     {User: "bob"},
		"Answer it with --rtm-library":               {Source: sourceRTM},
		"the --rtm flags need --source rtm":          {RTM: RTMOptions{AppID: "a"}},
		"give the broker's address without a login":  {Broker: "tcp://me:secret@127.0.0.1:1"},
		"this kind of URL is not supported":          {Broker: "ws://127.0.0.1:1"},
		"--username and --password-file need a brok": {Broker: "off", Username: "me"},
		"--password-file needs --username":           {Broker: "127.0.0.1:1", PasswordFile: "/none"},
		"password file cannot be read: no such file": {Broker: "127.0.0.1:1", Username: "me", PasswordFile: "/none/password"},
	} {
		options.Yes = true
		newRig(t).refuses(options, message)
	}
}

func TestABadConfigIsReportedWithItsLine(t *testing.T) {
	r := newRig(t)
	r.write(config.DefaultPath, "leds:\n  bord: act\n")
	r.refuses(Options{Yes: true}, `agentd.yaml:2: unknown key "leds.bord"`)
}

func TestAPersonAnswersOnATerminal(t *testing.T) {
	r := newRig(t)
	term, done := r.converse(t.Context(), Options{})
	term.Answer("Which board has the LEDs? [none] ", "99")
	term.Answer("Type a number from 1 to", "GPIO")
	term.Answer("Which pins are the LEDs on? ", "GPIO17 GPIO17 GPIO22")
	term.Await("would not be valid")
	term.Answer("Which pins are the LEDs on? ", "GPIO17 GPIO27 GPIO22")
	term.Answer("or your own app? [app] ", "")
	term.Answer("Add pi to the group agentd", "N")
	term.Answer("Which ALSA device", "2")
	term.Answer("[off] ", "")
	term.Await(`leds.pins.speaking: "GPIO22"`)
	assert.False(t, r.host.exists(routePath(routePlughw)), "nothing changes before it has been shown")
	term.Answer("Go ahead? [Y/n] ", "")
	require.NoError(t, <-done)
	assert.EqualValues(t, "GPIO27", r.config().LEDs.Pins.Thinking)
	assert.True(t, r.host.exists(routePath(routePlughw)))
	assert.Equal(t, []string{"systemctl restart agentd.service"}, r.ran)
}

func TestAPersonCanBackOut(t *testing.T) {
	r := newRig(t)
	before := r.files()
	answered := Options{Board: "act", Source: sourceLVA, Route: routeDefault, Broker: brokerOff}
	term, done := r.converse(t.Context(), answered)
	term.Answer("Go ahead?", "no")
	assert.ErrorIs(t, <-done, errStopped)

	ctx, interrupt := context.WithCancel(t.Context())
	term, done = r.converse(ctx, answered)
	term.Await("Go ahead?")
	interrupt()
	assert.ErrorIs(t, <-done, errStopped)
	assert.Equal(t, before, r.files())
}

func TestAnEditMadeDuringTheQuestionsIsNotOverwritten(t *testing.T) {
	r := newRig(t)
	term, done := r.converse(t.Context(), Options{Board: "act", Source: sourceLVA, Route: none, Broker: brokerOff})
	term.Await("Go ahead?")
	r.write(config.DefaultPath, "device: {id: kitchen}\n")
	term.Answer("[Y/n]", "y")
	assert.ErrorContains(t, <-done, "was edited while setup was waiting")
	assert.Equal(t, "kitchen", r.config().Device.ID)
}

func TestNewAnswersReplaceTheOldOnes(t *testing.T) {
	r := newSatelliteRig(t)
	r.yes(Options{Pins: "red=GPIO17,green=GPIO27,blue=GPIO22"})
	r.yes(Options{Pins: "GPIO25"})
	assert.EqualValues(t, "GPIO25", r.config().LEDs.Pins.LED)
	r.yes(Options{Board: "blinkt", Route: routeDefault, Source: sourceRTM, RTM: RTMOptions{Library: "/opt/a.so", AppID: "0123", UserID: "leds", Channel: "kitchen"}})
	cfg := r.config()
	assert.EqualValues(t, "apa102", cfg.LEDs.Driver)
	assert.Nil(t, cfg.Sources.Wyoming)
	assert.Equal(t, "0123", cfg.Sources.RTM.AppID)
	assert.Equal(t, []string{routePath(routeDefault)}, r.host.glob(alsaFolder, "*"))
}

func TestTheConfigKeepsItsModeAndItsLink(t *testing.T) {
	r := newRig(t)
	r.remove(config.DefaultPath)
	r.write("/data/agentd.yaml", "")
	require.NoError(t, os.Chmod(r.host.root+"/data/agentd.yaml", 0o640))
	r.link(config.DefaultPath, "/data/agentd.yaml")
	r.yes(Options{Board: "act"})
	assert.Equal(t, "-rw-r-----leds:\n  board: act\nmqtt:\n  broker: \"\"\n", r.files()["/data/agentd.yaml"])
}

const savedLight = `{"version":1,"on":true,"brightness":40}`

func newUserDaemonRig(t *testing.T) *rig {
	r := newRig(t)
	r.link("/home/pi/.config/systemd/user/default.target.wants/agentd.service", "/usr/lib/systemd/user/agentd.service")
	return r
}

func TestAUsersLightSettingsMoveFromWhereSystemdKeptThem(t *testing.T) {
	for _, folder := range []string{".local/state", ".config"} {
		r := newUserDaemonRig(t)
		r.write("/home/pi/"+folder+"/agentd/light.json", savedLight)
		r.yes(Options{Board: "act"})
		assert.JSONEq(t, savedLight, r.read(systemLightPath), folder)
	}
}

func TestAUsersDropInsAreNotLeftBehind(t *testing.T) {
	r := newUserDaemonRig(t)
	r.write("/home/pi/.config/agentd/agentd.yaml.d/board.yaml", "leds: {board: act}\n")
	r.refuses(Options{Yes: true}, "the settings in /home/pi/.config/agentd/agentd.yaml.d would be lost")
}

func TestAUsersDaemonMovesToTheSystemService(t *testing.T) {
	r := newUserDaemonRig(t)
	r.write("/home/pi/.config/agentd/agentd.yaml", "# Mine.\nleds: {board: act}\nstate_dir: /home/pi/state\nmqtt: {broker: '"+r.host.localBroker+"', username: me, password_file: /home/pi/password}\n")
	r.write("/home/pi/password", "secret\n")
	r.write("/home/pi/state/light.json", savedLight)
	r.write("/run/user/1000/pulse/native", "")
	r.write(lingerPath("pi"), "")
	r.disabled["agentd.service"] = true
	r.refuses(Options{Yes: true, DisableUserDaemon: new(false)}, "two daemons cannot share the LEDs")

	r.host.invoker = "voice"
	r.refuses(Options{Yes: true}, "--disable-user-daemon moves")
	r.host.invoker = "pi"

	before := r.files()
	r.yes(Options{Group: new(false)})
	assert.Equal(t, []string{
		"pi: systemctl stop agentd.socket", "pi: systemctl disable --now agentd.service",
		"systemctl enable agentd.service", "systemctl restart agentd.service",
	}, r.ran)
	assert.Contains(t, r.read(config.DefaultPath), "# Mine.\nleds: {board: act}\n# state_dir: /home/pi/state\n")
	assert.Equal(t, credentialName, r.config().MQTT.PasswordFile, "the service cannot see /home")
	assert.Equal(t, "secret\n", r.read(passwordPath))
	assert.JSONEq(t, savedLight, r.read(systemLightPath))

	r.yes(Options{Undo: true})
	assert.Equal(t, []string{"systemctl disable --now agentd.service", "systemctl stop agentd.socket", "pi: systemctl enable --now agentd.service"}, r.ran)
	assert.Equal(t, before, r.files())
}

func TestAnImageIsNeverProbedAndNothingStartsThere(t *testing.T) {
	r := newSatelliteRig(t)
	r.host.image, r.host.invoker = true, ""
	r.remove("/etc/systemd/system/wyoming-satellite.service")
	r.link("/etc/systemd/user/sockets.target.wants/pipewire-pulse.socket", "/usr/lib/systemd/user/pipewire-pulse.socket")
	r.write(bootConfigPath, "dtoverlay=respeaker-2mic-v2_0\n")
	r.write("/dev/spidev0.0", "")
	r.holdCard(700)
	before := r.files()
	r.yes(Options{})
	cfg := r.config()
	assert.Equal(t, "respeaker-2mic", cfg.LEDs.Board)
	assert.Nil(t, cfg.Sources.Wyoming)
	assert.Equal(t, config.Default().MQTT.Broker, cfg.MQTT.Broker)
	assert.True(t, turnsSPIOn(r.read(bootConfigPath)))
	assert.True(t, r.host.exists(lingerPath("pi")))
	assert.True(t, r.host.exists(rivalPath))
	assert.Empty(t, r.ran)
	r.yes(Options{Undo: true})
	assert.Equal(t, before, r.files())
	assert.Empty(t, r.ran)
}

func TestAProgramRunsWithItsUsersEnvironment(t *testing.T) {
	pi := user{name: "pi", home: "/home/pi", uid: uint32(os.Geteuid()) + 1, gid: 7, groups: []uint32{29}}
	cmd := commandAs(t.Context(), pi, "aplay")
	assert.Subset(t, cmd.Env, []string{"HOME=/home/pi", "XDG_RUNTIME_DIR=" + pi.runtimeDir()})
	assert.Equal(t, pi.uid, cmd.SysProcAttr.Credential.Uid)
	assert.Equal(t, pi.groups, cmd.SysProcAttr.Credential.Groups)
	assert.Nil(t, commandAs(t.Context(), user{}, "systemctl").SysProcAttr)
}
