//go:build pi

package pi

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"agentd/protocol"

	"github.com/stretchr/testify/require"
)

const (
	firstVersion, nextVersion = "1.0.0-rc1", "1.0.0"
	// oldCommit is the last release that had no monitor socket.
	oldCommit, oldVersion = "ed8526a", "0.1.0"

	lampsConfig = `
leds:
  driver: gpio
  pins: {listening: GPIO17, thinking: GPIO27, speaking: GPIO22}
  button: GPIO23
playback: {max_tail: 10m}
mqtt: {broker: ""}
`
	// asUser starts a script whose whole rest runs as the login user.
	asUser = "exec runuser -u pi -- env XDG_RUNTIME_DIR=/run/user/1000 sh -e <<'END'\n"
)

type step struct {
	name string
	run  func(*testing.T, *board)
}

// device is one emulated Pi. Its first step installs the package, and under -short it runs only its essentials.
type device struct {
	name                string
	essentials, theRest []step
}

var onlySteps = flag.String("steps", "", "run only the steps whose names match this regexp, each after its device's first")

// steps returns those that match, after the first. It returns none if none matches.
func (d device) steps(chosen *regexp.Regexp) []step {
	all := slices.Clone(d.essentials)
	if !testing.Short() {
		all = append(all, d.theRest...)
	}
	first := all[0]
	rest := slices.DeleteFunc(all[1:], func(s step) bool { return !chosen.MatchString(s.name) })
	if len(rest) == 0 && !chosen.MatchString(first.name) {
		return nil
	}
	return append([]step{first}, rest...)
}

// devices are the two that people have, and a maker's product with other hardware.
var devices = []device{{
	name: "ALSA",
	essentials: []step{
		{"the README's first command starts an unprivileged service", installBesideApp},
		{"doctor names setup while the app cannot be heard", doctorNamesSetup},
		{"the README's second command ends with a working light", setUpALSA},
		{"speaking follows an app that holds the device open", followsApp},
		{"and does after a reboot", followsAppAfterReboot},
		{"an app that opens the device at its greeting does not keep it lit", greeting},
		{"a 32-bit program plays through the route, and is heard", follows32BitPlayer},
		{"speaking lasts until aplay drains", speakingLastsUntilDrained},
	},
	theRest: []step{
		{"setup changes nothing the second time", setUpTwice},
		{"setup is undone", undoSetup},
		{"setup routes plughw, stores a password and stops a rival", setUpCrowdedDevice},
		{"audio plays after removal, and a purge leaves nothing", audioOutlivesPackage},
		{"an upgrade from the last release keeps the light and gains the monitor socket", upgradeFromRelease},
		{"the daemon's user unit hears the user's PulseAudio", userUnit},
		{"setup moves from the user unit to the system service", leaveUserUnit},
	},
}, {
	name: "PipeWire",
	essentials: []step{
		{"the README's first command starts a monitor for the logged-in user", installBesidePipeWire},
		{"the README's second command ends with a working light", setUpPipeWire},
		{"speaking follows the user's PipeWire", followsPipeWire},
		{"and does after a reboot", followsPipeWireAfterReboot},
		{"each state raises its pin", eachStateRaisesItsPin},
		{"SIGKILL lowers every pin, and the service and its monitor return", killLowersPins},
		{"a monitor does not start the service, and an event does", eventWaitsInSocket},
		{"a ReSpeaker gets its bytes over spidev", reSpeaker},
		{"the mute switch is read at the start and after a reload", muteSwitch},
	},
	theRest: []step{
		{"the ACT LED works through sysfs", actLED},
		{"the watchdog is fed and replaces a frozen daemon", watchdog},
		{"a bad config is refused", badConfig},
		{"the group agentd admits an app", socketGroup},
		{"a credential reaches the broker", credential},
		{"a native library runs in the sandbox", nativeLibrary},
		{"doctor finds what the service cannot use", doctor},
		{"an upgrade keeps the config and the socket", upgrade},
		{"removal keeps the config and a purge does not", removeAndPurge},
		{"the tarball installs and uninstalls", tarball},
	},
}, {
	name: "Product",
	essentials: []step{
		{"the package installs on a device that has its hardware already", installBesideHardware},
		{"the service opens its own devices, and no keyboard", admitsJustItsDevices},
		{"pins are found by chip and line, and by name", pinsByChipAndName},
		{"the Pi's own pins are refused", refusedPins},
		{"input devices serve as controls", inputKeys},
		{"USB arrays work through the kernel", usbArrays},
		{"a WS2812 strip gets nothing while its timing is in doubt", ws2812Refused},
		{"it starts on a read-only root with no state folder", readOnlyRoot},
	},
	theRest: []step{
		{"a multicolour LED works through sysfs", multicolorLED},
		{"the Mark II's ring gets its bytes over I2C", markIIRing},
		{"a Pi 5's strip that appears after the start is admitted", latePIOStrip},
		// No step can follow this one.
		{"it runs under BusyBox's init, as the manual says", withoutSystemd},
	},
}}

// TestPi follows each device from installing the package to purging it. Booting is slow, so a
// device's steps share it, and the first to fail ends them.
func TestPi(t *testing.T) {
	chosen, err := regexp.Compile(*onlySteps)
	require.NoError(t, err)
	wanted := slices.DeleteFunc(slices.Clone(devices), func(d device) bool { return d.steps(chosen) == nil })
	require.NotEmpty(t, wanted, "no step matches %q", chosen)
	files := guestFiles(t)
	for _, device := range wanted {
		t.Run(device.name, func(t *testing.T) {
			t.Parallel()
			b := boot(t, files)
			for _, step := range device.steps(chosen) {
				if !t.Run(step.name, func(t *testing.T) { step.run(t, b) }) {
					report, _ := b.try(t, "journalctl --no-pager -n 60; agentd status")
					t.Fatalf("journal and status:\n%s", report)
				}
			}
		})
	}
}

// guestFiles makes what goes into the user's home. The README's pattern must match only the first package there.
func guestFiles(t *testing.T) string {
	files := t.TempDir()
	host(t, makeSpeech, files)
	usbFiles(t, files)
	host(t, `cp devices/* "$1"`, files)
	if !testing.Short() {
		host(t, `cd ../..; packaging/dist.sh "$1" "$2" arm64; cd "$2"; mv ./*.deb next.deb; mv ./*.tar.gz next.tar.gz`, nextVersion, files)
		host(t, `git -C ../.. archive "$1" | tar -x -C "$3"; cd "$3"; packaging/dist.sh "$2" dist arm64; mv dist/*.deb "$4/old.deb"`,
			oldCommit, oldVersion, t.TempDir(), files)
		host(t, `aarch64-linux-gnu-gcc -shared -fPIC -pthread -DCLOUD='"/run/cloud"' -o "$1/libagora.so" ../testbed/testdata/agora.c`, files)
	}
	host(t, `cd ../..; packaging/dist.sh "$1" "$2" arm64`, firstVersion, files)
	return files
}

// write is a script that makes a file.
func write(path, text string) string {
	return fmt.Sprintf("mkdir -p %s; cat >%s <<'EOF'\n%s\nEOF\n", filepath.Dir(path), path, text)
}

// send is a script that sets one of the agent's flags.
func send(flag string, value bool) string {
	return fmt.Sprintf(`agentd send '{"event_type":"state.%s","payload":{"value":%t}}'`+"\n", flag, value)
}

// configure restarts the service with a config.
func (b *board) configure(t *testing.T, config string) {
	t.Helper()
	b.run(t, write("/etc/agentd/agentd.yaml", config)+"systemctl restart agentd")
}

// override adds to the shipped unit, from its next start until the step ends.
func (b *board) override(t *testing.T, settings string) {
	t.Helper()
	const path = "/run/systemd/system/agentd.service.d/test.conf"
	b.run(t, write(path, "[Service]\n"+settings)+"systemctl daemon-reload")
	t.Cleanup(func() { b.run(t, "rm "+path+"; systemctl daemon-reload") })
}

func (b *board) property(t *testing.T, name string) string {
	t.Helper()
	return b.run(t, "systemctl show agentd --value -p "+name)
}

// awaitNewDaemon waits for the service to be up with another process than the one given.
func (b *board) awaitNewDaemon(t *testing.T, old string) {
	t.Helper()
	b.await(t, fmt.Sprintf("test ! -e /proc/%s; systemctl is-active agentd", old))
}

func (b *board) status(t *testing.T) (status protocol.Status) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(b.run(t, "agentd status --json")), &status))
	return status
}
