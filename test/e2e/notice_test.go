package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
	"agentd/test/testbed"
)

func TestABootScriptsNoticeWaitsForTheDaemon(t *testing.T) {
	d := testbed.NewDaemon(t, "")
	early := d.Run("notice", "booting", "--wait", "0")
	assert.Equal(t, 1, early.Exit)
	assert.Contains(t, early.Stderr, "no daemon is answering")

	script := d.Command("notice", "Booting", "--wait", "1m", "--progress", "40%", "--color", "FF8000")
	require.NoError(t, script.Start())
	t.Cleanup(func() { _ = script.Process.Kill() })
	d.Start()
	require.NoError(t, script.Wait())
	assert.Contains(t, d.Run("status").Stdout, "notice    booting: #ff8000, 40%, priority 0, until cleared\n")
	assert.False(t, d.Status().SourceSeen, "a boot script is no agent")

	assert.Equal(t, testbed.Result{}, d.Run("notice", "--clear", "booting"))
	assert.Empty(t, d.Status().Notices)
}

func TestANoticeWithNoRoomIsRefused(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	for i := range state.MaxNotices {
		d.Send(fmt.Sprintf(`{"event_type":"notice.show","payload":{"id":%d,"priority":1}}`, i))
	}
	result := d.Run("notice", "low")
	assert.Equal(t, testbed.Result{Exit: 1, Stderr: "agentd: " + state.ErrTooManyNotices.Error() + "\n"}, result)
}

func TestWatchShowsTimersVolumeAndGestures(t *testing.T) {
	d := testbed.StartDaemon(t, "")
	out, stop := background(t, d.Command("watch"))
	d.AwaitStatus(func(s protocol.Status) bool { return s.Socket.Watchers == 1 })
	d.Send(
		`{"event_type":"timer.set","payload":{"id":"t1","name":"pasta","total_s":600,"paused":true}}`,
		`{"event_type":"device.volume","payload":{"value":0.5}}`,
		`{"event_type":"device.volume","payload":{"value":0.55}}`,
		`{"event_type":"button.pressed","payload":{"gesture":"double"}}`,
		`{"event_type":"timer.cleared","payload":{"id":"t1"}}`,
	)
	out.Await(t, "(cleared)")
	stop()
	assert.Regexp(t, `timer_started +idle  t1: 10m0s left of 10m0s, paused\n.*volume_changed +idle  55%\n.*button_pressed +idle  double\n`, out.String())
}
