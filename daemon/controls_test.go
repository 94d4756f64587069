package daemon

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"agentd/daemon/parts"
	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/state"
)

// fakeControl stands in for a control's pin, and as a Commander sees what every source is asked.
type fakeControl struct {
	host  parts.Host
	asked []state.Action
}

func (*fakeControl) Policy() retry.Policy          { return retry.Policy{} }
func (c *fakeControl) Command(action state.Action) { c.asked = append(c.asked, action) }

func (*fakeControl) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (c *fakeControl) emit(input state.Input) {
	c.host.Emit(protocol.Message{Inputs: []state.Input{input}})
	synctest.Wait()
}

// fakePin keeps the named control's row, and replaces only the task that would take its pin.
func fakePin(t *testing.T, name string) *fakeControl {
	table, control := parts.Table, new(fakeControl)
	t.Cleanup(func() { parts.Table = table })
	parts.Table = slices.Clone(table)
	row := &parts.Table[slices.IndexFunc(table, func(p parts.Part) bool { return p.Name == name })]
	open := row.Open
	row.Open = func(c parts.Config, host parts.Host) retry.Task {
		if control.host = host; open(c, host) == nil {
			return nil
		}
		return control
	}
	return control
}

func TestAReloadReleasesPushToTalk(t *testing.T) {
	button := fakePin(t, "button")
	inVirtualTime(t, func(t *testing.T, r *rig) {
		r.cfg.LEDs.Button.Pin, r.cfg.LEDs.Button.PushToTalk = "GPIO17", true
		r.do(r.d.reload)
		button.emit(state.Input{Kind: state.ButtonDown})
		r.do(r.d.reload)
		assert.Equal(t, []state.Action{state.AskListen}, button.asked, "nothing changed, so it is still held")
		r.cfg.LEDs.Button.PushToTalk = false
		r.do(r.d.reload)
		assert.Equal(t, []state.Action{state.AskListen, state.AskListenStop}, button.asked)
	})
}

func TestTheSwitchOutlastsAReloadUnlessItIsRemoved(t *testing.T) {
	muteSwitch := fakePin(t, "mute_switch")
	inVirtualTime(t, func(t *testing.T, r *rig) {
		r.cfg.Controls.MuteSwitch.Pin = "GPIO26"
		r.do(r.d.reload)
		muteSwitch.emit(state.Input{Kind: state.SetMuted, On: true})
		r.cfg.Controls.MuteSwitch.Pin = "GPIO16"
		r.do(r.d.reload)
		assert.True(t, r.status().Muted)
		assert.Equal(t, []state.Action{state.AskMute}, muteSwitch.asked)
		r.cfg.Controls.MuteSwitch.Pin = "none"
		r.do(r.d.reload)
		assert.False(t, r.status().Muted)
	})
}
