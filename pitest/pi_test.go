//go:build pi

package pitest

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	firstVersion, nextVersion = "1.0.0-rc1", "1.0.0"

	listeningPin, thinkingPin, speakingPin = 17, 27, 22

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

// essentials are all that -short runs.
var essentials = []step{
	{"the package starts an unprivileged service", install},
	{"each state raises its pin", eachStateRaisesItsPin},
	{"speaking lasts until aplay drains", speakingLastsUntilDrained},
	{"SIGKILL lowers every pin and the service returns", killLowersPins},
	{"an event sent while it is down arrives", eventWaitsInSocket},
	{"a ReSpeaker gets its bytes over spidev", reSpeaker},
}

var theRest = []step{
	{"the ACT LED works through sysfs", actLED},
	{"the watchdog is fed and replaces a frozen daemon", watchdog},
	{"a bad config is refused", badConfig},
	{"a credential reaches the broker", credential},
	{"a native library runs in the sandbox", nativeLibrary},
	{"doctor finds what the service cannot use", doctor},
	{"an upgrade keeps the config and the socket", upgrade},
	{"the user unit hears the user's sound server", userUnit},
	{"removal keeps the config and a purge does not", removeAndPurge},
	{"the tarball installs and uninstalls", tarball},
}

// TestPi follows one device from installing the package to purging it. Booting is slow, so the
// steps share the device, and the first to fail ends the test.
func TestPi(t *testing.T) {
	extra := t.TempDir()
	files := filepath.Join(extra, "opt")
	for _, version := range []string{firstVersion, nextVersion} {
		host(t, `cd ..; packaging/dist.sh "$1" "$2" arm64`, version, files)
	}
	host(t, `aarch64-linux-gnu-gcc -shared -fPIC -pthread -DCLOUD='"/run/cloud"' -o "$1/libagora.so" ../internal/testbed/testdata/agora.c`, files)
	b := boot(t, extra)
	// Raspberry Pi OS has this second name for the header's chip.
	b.run(t, "ln -s gpiochip0 /dev/gpiochip4")

	steps := essentials
	if !testing.Short() {
		steps = slices.Concat(essentials, theRest)
	}
	for _, step := range steps {
		passed := t.Run(step.name, func(t *testing.T) { step.run(t, b) })
		if !passed {
			journal, _ := b.try(t, "journalctl --no-pager -n 60")
			t.Fatalf("journal:\n%s", journal)
		}
	}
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

func (b *board) lamps(t *testing.T) []int {
	t.Helper()
	return b.high(t, listeningPin, thinkingPin, speakingPin)
}

// awaitLamps waits until just these of the three state pins are high.
func (b *board) awaitLamps(t *testing.T, want ...int) {
	t.Helper()
	eventually(t, func() (string, bool) {
		high := b.lamps(t)
		return fmt.Sprintf("pins %v high, not %v", high, want), slices.Equal(high, want)
	})
}

// awaitPin waits until one pin has a level.
func (b *board) awaitPin(t *testing.T, pin int, high bool) {
	t.Helper()
	eventually(t, func() (string, bool) {
		return fmt.Sprintf("GPIO%d at the other level", pin), (b.high(t, pin) != nil) == high
	})
}

// refuse runs a script that must fail, and returns its output.
func (b *board) refuse(t *testing.T, script string) string {
	t.Helper()
	output, ok := b.try(t, script)
	require.False(t, ok, "this should fail: %s\n%s", script, output)
	return output
}
