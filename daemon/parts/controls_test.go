package parts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/button"
	"agentd/rtm/login"
	"agentd/source/lva"
	"agentd/source/wyoming"
)

func TestDoctorNamesTheControlsThatNoSourceAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		sources Sources
		want    string
	}{
		"an app on the socket":  {Sources{}, ""},
		"linux-voice-assistant": {Sources{LVA: &lva.Config{}}, ""},
		"Agora's login":         {Sources{RTM: &login.Config{Library: "sdk.so"}}, "volume_up volume_down mute_button mute_switch"},
		"wyoming-satellite":     {Sources{Wyoming: &wyoming.Config{}}, "button volume_up volume_down mute_button mute_switch"},
	} {
		absent := button.Wiring{Pin: "GPIO9999"}
		cfg := Config{Sources: c.sources, Controls: button.Controls{VolumeUp: absent, VolumeDown: absent, MuteButton: absent, MuteSwitch: absent}}
		cfg.LEDs.Button.Wiring = absent
		var named []string
		for _, part := range controlParts {
			if summary, _ := part.Check(t.Context(), cfg, Daemon{}); strings.Contains(summary, "no configured source can be asked to") {
				named = append(named, part.Name)
			}
		}
		assert.Equal(t, c.want, strings.Join(named, " "), name)
	}
}
