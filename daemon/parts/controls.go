package parts

import (
	"context"
	"errors"

	"agentd/button"
	"agentd/engine"
	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/state"
)

// Controls are the buttons and the switch, apart from the action button, which is leds.button.
type Controls struct {
	VolumeUp   button.Wiring `yaml:"volume_up"`
	VolumeDown button.Wiring `yaml:"volume_down"`
	MuteButton button.Wiring `yaml:"mute_button"`
	MuteSwitch button.Wiring `yaml:"mute_switch"`
}

// control is one key of Controls. Its name is also its part's.
type control struct {
	name   string
	wiring func(*Config) *button.Wiring
	kind   button.Kind
	// action is what it asks for, and unanswered is what doctor says if no source takes that.
	action     state.Action
	unanswered string
}

const (
	cannotInterrupt = "no configured source can be asked to stop or listen"
	cannotSetVolume = "no configured source can be asked to change the volume"
	cannotMute      = "no configured source can be asked to mute"
)

var controls = []control{
	{
		"volume_up", func(c *Config) *button.Wiring { return &c.Controls.VolumeUp },
		button.Repeating(state.AskVolumeUp), state.AskVolumeUp, cannotSetVolume,
	},
	{
		"volume_down", func(c *Config) *button.Wiring { return &c.Controls.VolumeDown },
		button.Repeating(state.AskVolumeDown), state.AskVolumeDown, cannotSetVolume,
	},
	{
		"mute_button", func(c *Config) *button.Wiring { return &c.Controls.MuteButton },
		button.MuteButton, state.AskMute, cannotMute,
	},
	{
		string(engine.MuteSwitch), func(c *Config) *button.Wiring { return &c.Controls.MuteSwitch },
		button.MuteSwitch, state.AskMute, cannotMute + ", so the microphone stays live while the LEDs show muted, unless the switch itself cuts it",
	},
}

// controlParts come after ledsPart, whose Validate fills in the board's pins.
var controlParts = func() []Part {
	all := []Part{buttonPart}
	for _, c := range controls {
		all = append(all, c.part())
	}
	return all
}()

// HasButton reports whether a valid Config has an action button.
func (c Config) HasButton() bool { return c.LEDs.Button.Enabled() }

var buttonPart = Part{
	Name:     "button",
	Role:     Control,
	Validate: func(c *Config) error { return setting.Under("leds.button", c.LEDs.Button.Validate()) },
	Changed:  differ(func(c Config) button.Config { return c.LEDs.Button }),
	Open: func(c Config, host Host) retry.Task {
		if c.LEDs.Button.PushToTalk {
			return openControl(c.LEDs.Button.Wiring, button.PushToTalk, host)
		}
		return openControl(c.LEDs.Button.Wiring, button.ActionButton, host)
	},
	Reset: func(Config) []state.Input { return []state.Input{{Kind: state.ButtonUp}} },
	Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
		return checkControl(c.LEDs.Button.Wiring, daemon, c.caveat(state.AskInterrupt, cannotInterrupt))
	},
}

func (k control) part() Part {
	return Part{
		Name:     k.name,
		Role:     Control,
		Validate: func(c *Config) error { return setting.Under("controls."+k.name, k.validate(c)) },
		Changed:  differ(func(c Config) button.Wiring { return *k.wiring(&c) }),
		Open:     func(c Config, host Host) retry.Task { return openControl(*k.wiring(&c), k.kind, host) },
		Reset: func(c Config) []state.Input {
			// A switch that has only moved to another pin keeps its position until that pin has been read.
			if k.name == string(engine.MuteSwitch) && !k.wiring(&c).Enabled() {
				return []state.Input{{Kind: state.SetMuted}}
			}
			return nil
		},
		Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
			return checkControl(*k.wiring(&c), daemon, c.caveat(k.action, k.unanswered))
		},
	}
}

// validate refuses a pin that the LEDs, the action button or an earlier control has.
func (k control) validate(c *Config) error {
	wiring := k.wiring(c)
	if err := wiring.Validate(); err != nil {
		return err
	}
	if wiring.Pin == "" && wiring.ActiveLow != nil {
		return setting.Errorf("pin", "missing; add one, such as GPIO26, or none")
	}
	if !wiring.Enabled() {
		return nil
	}
	for _, earlier := range controls {
		if earlier.name == k.name {
			break
		}
		if earlier.wiring(c).Pin == wiring.Pin {
			return setting.Errorf("pin", "%s is already used by controls.%s; choose another pin", wiring.Pin, earlier.name)
		}
	}
	return setting.Under("pin", c.LEDs.CheckFree(wiring.Pin))
}

func openControl(wiring button.Wiring, kind button.Kind, host Host) retry.Task {
	if !wiring.Enabled() {
		return nil
	}
	return button.New(wiring, kind, func(inputs ...state.Input) { host.Emit(protocol.Message{Inputs: inputs}) }, host.Health)
}

// caveat ends a control's summary if no source takes its action. That is no failure, since an app or the wiring may do the job.
func (c Config) caveat(action state.Action, unanswered string) string {
	if c.Can(action) {
		return ""
	}
	return "; " + unanswered
}

func checkControl(wiring button.Wiring, daemon Daemon, caveat string) (string, error) {
	if !wiring.Enabled() {
		return "", nil
	}
	err := wiring.Check()
	// A daemon that lacks permission says so itself.
	if daemon.Current && (errors.Is(err, problem.DeviceRootOnly) || errors.Is(err, problem.DeviceGroup)) {
		err = nil
	}
	return wiring.Describe() + caveat, err
}
