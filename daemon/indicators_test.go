package daemon

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/parts"
	"agentd/engine"
	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/state"
)

// indicatorPart is an output that keeps what it is told.
type indicatorPart struct{ told *[]state.Indicators }

func (indicatorPart) Policy() retry.Policy               { return retry.Policy{} }
func (indicatorPart) Run(ctx context.Context) error      { <-ctx.Done(); return nil }
func (p indicatorPart) SetIndicators(i state.Indicators) { *p.told = append(*p.told, i) }

func (r *rig) input(from state.Source, input state.Input) {
	r.do(func() {
		r.d.tell(engine.Origin{Name: from}, engine.Message{Decoded: protocol.Message{Inputs: []state.Input{input}}})
	})
}

func TestOutputsAreToldOfIndicatorsOnlyWhenTheyChangeOrOpen(t *testing.T) {
	var told []state.Indicators
	table := parts.Table
	t.Cleanup(func() { parts.Table = table })
	parts.Table = append(slices.Clone(table), parts.Part{
		Name: "indicator", Open: func(parts.Config, parts.Host) retry.Task { return indicatorPart{&told} },
	})
	inVirtualTime(t, func(t *testing.T, r *rig) {
		take := func() (all []state.Indicators) {
			r.do(func() { all, told = told, nil })
			return all
		}
		assert.Equal(t, []state.Indicators{{}}, take())
		r.input("", state.Input{Kind: state.SetTimer, Timer: state.Timer{ID: "a", Left: time.Minute}})
		r.input("", state.Input{Kind: state.ShowNotice, Notice: state.Notice{ID: "door", Lasts: 20 * time.Second}})
		assert.Len(t, take(), 2)

		r.tell(state.SetMuted, true)
		r.play(0, 10*time.Second)
		assert.Empty(t, take())
		status := r.status()
		assert.Equal(t, []protocol.Timer{{ID: "a", TotalS: 60, LeftS: 50}}, status.Timers)
		assert.Equal(t, []protocol.Notice{{ID: "door", Seconds: 10}}, status.Notices)

		time.Sleep(15 * time.Second)
		r.do(r.d.reload)
		all := take()
		require.Len(t, all, 2)
		assert.Empty(t, all[0].Notice.ID)
		assert.Equal(t, []time.Duration{40 * time.Second, 35 * time.Second}, []time.Duration{all[0].Timer.Left, all[1].Timer.Left})
	})
}

func TestASourceThatIsTurnedOffLeavesNoIndicator(t *testing.T) {
	addSource(t)
	inVirtualTime(t, func(t *testing.T, r *rig) {
		r.input("slow", state.Input{Kind: state.SetTimer, Timer: state.Timer{ID: "a", Left: time.Minute, Paused: true}})
		r.input("slow", state.Input{Kind: state.SetVolume, Volume: state.Volume{Muted: true}})
		require.Len(t, r.status().Timers, 1)
		require.NotNil(t, r.status().Volume)
		r.cfg.Device.Name = "off"
		r.do(r.d.reload)
		assert.Empty(t, r.status().Timers)
		assert.Nil(t, r.status().Volume)
		time.Sleep(time.Second)
	})
}
