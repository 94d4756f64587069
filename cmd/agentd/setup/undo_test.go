package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
	"agentd/test/testbed"
)

func (r *rig) withLogin(password string) Options {
	return Options{Broker: r.host.localBroker, Username: "me", PasswordFile: testbed.WriteFile(r.t, "password", password)}
}

func TestUndoTakesBackEveryRun(t *testing.T) {
	r := newSatelliteRig(t)
	r.write(passwordPath, "the user's own")
	before := r.files()
	r.yes(Options{})
	r.yes(r.withLogin("first"))
	r.yes(r.withLogin("second"))
	r.yes(Options{Source: sourceApp, Route: routeDefault, Board: "act"})
	r.yes(Options{Route: none})
	require.Empty(t, r.host.route())

	after := r.files()
	r.yes(Options{Undo: true, DryRun: true})
	require.Equal(t, after, r.files())

	r.yes(Options{Undo: true})
	before[passwordPath] = "-rw-------the user's own"
	assert.Equal(t, before, r.files())
	assert.Equal(t, []string{
		"loginctl disable-linger pi", "gpasswd --delete pi agentd", "systemctl restart agentd.service", "systemctl start 4mic_leds.service",
	}, r.ran)
	assert.Empty(t, r.host.glob("/etc/systemd/system", "*.d"))
	assert.Contains(t, r.yes(Options{Undo: true}), "Nothing to undo.")
}

func TestUndoKeepsTheUsersLaterEdits(t *testing.T) {
	r := newSatelliteRig(t)
	r.yes(Options{})
	r.editConfig("# id: kitchen", "id: kitchen")
	r.editConfig("board: respeaker-4mic", "board: blinkt")
	r.write(bootConfigPath, r.read(bootConfigPath)+"gpu_mem=16\n")
	r.write(routePath(routePlughw), "# adapted\n")
	r.yes(Options{Source: sourceLVA})

	output := r.yes(Options{Undo: true})
	assert.Equal(t, map[string]string{"device.id": "kitchen", "leds.board": "blinkt"}, (&draft{text: []byte(r.read(config.DefaultPath))}).values())
	assert.Equal(t, "dtparam=audio=on\n#dtparam=spi=on\ngpu_mem=16\n", r.read(bootConfigPath))
	assert.Equal(t, "# adapted\n", r.read(routePath(routePlughw)))
	assert.Contains(t, output, "leds.board stays")
	assert.Contains(t, output, routePath(routePlughw)+" stays")
}

func TestUndoKeepsWhatTheUsersEditsDependOn(t *testing.T) {
	r := newRig(t)
	options := r.withLogin("secret")
	options.Board = "blinkt"
	r.yes(options)
	r.editConfig("# rotation: 3", "rotation: 3")
	r.write(credentialDropIn, r.read(credentialDropIn)+"Nice=5\n")

	r.yes(Options{Undo: true})
	assert.Equal(t, "blinkt", r.config().LEDs.Board, "rotation is not valid without it")
	assert.Empty(t, r.config().MQTT.PasswordFile)
	assert.True(t, r.host.exists(passwordPath), "the service would not start without the file that its drop-in names")
}

func TestUndoLeavesAConfigThatTheUserBroke(t *testing.T) {
	r := newRig(t)
	r.yes(r.withLogin("secret"))
	r.editConfig("leds:", "leds: [")
	r.refuses(Options{Undo: true}, "mend the config first")
}

func TestUndoLeavesWhatTheUserDidAfterSetupFailedAtIt(t *testing.T) {
	r := newRig(t)
	r.failing = "gpasswd --add pi agentd"
	_, err := r.try(Options{Yes: true})
	require.Error(t, err)
	r.setMember("pi", "agentd", true)
	r.yes(Options{Undo: true})
	assert.Contains(t, r.read("/etc/group"), "agentd:x:990:pi")
}

func TestARunThatFailsHalfWayCanBeFinishedOrUndone(t *testing.T) {
	for _, failing := range []string{"gpasswd --add pi agentd", "loginctl enable-linger pi", "systemctl restart agentd.service"} {
		r := newRig(t)
		r.write("/run/user/1000/pulse/native", "")
		before := r.files()
		fail := func() {
			r.failing = failing
			_, err := r.try(Options{Yes: true, Board: "respeaker-2mic"})
			require.ErrorContains(t, err, failing)
			r.failing = ""
		}
		fail()
		r.yes(Options{Undo: true})
		assert.Equal(t, before, r.files())

		fail()
		r.yes(Options{Board: "respeaker-2mic"})
		assert.Contains(t, r.ran, failing)
		r.yes(Options{Undo: true})
		assert.Equal(t, before, r.files())
	}
}

func TestAnUndoThatFailsCanBeRunAgain(t *testing.T) {
	r := newSatelliteRig(t)
	before := r.files()
	r.yes(Options{Source: sourceApp})
	r.yes(Options{Board: "act"})
	r.failing = "gpasswd --delete pi agentd"
	_, err := r.try(Options{Undo: true})
	require.ErrorContains(t, err, "--undo again")
	r.failing = ""
	assert.NotContains(t, r.yes(Options{Undo: true}), "stays")
	assert.Equal(t, before, r.files())
}
