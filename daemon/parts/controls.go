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

// control is one key of the controls section. Its name is also its part's.
type control struct {
	name   string
	wiring func(*button.Controls) *button.Wiring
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
		"volume_up", func(c *button.Controls) *button.Wiring { return &c.VolumeUp },
		button.Repeating(state.AskVolumeUp), state.AskVolumeUp, cannotSetVolume,
	},
	{
		"volume_down", func(c *button.Controls) *button.Wiring { return &c.VolumeDown },
		button.Repeating(state.AskVolumeDown), state.AskVolumeDown, cannotSetVolume,
	},
	{
		"mute_button", func(c *button.Controls) *button.Wiring { return &c.MuteButton },
		button.MuteButton, state.AskMute, cannotMute,
	},
	{
		string(engine.MuteSwitch), func(c *button.Controls) *button.Wiring { return &c.MuteSwitch },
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
	Describe: func(c Config) string { return c.LEDs.Button.Describe() },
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
		Describe: func(c Config) string { return k.wiring(&c.Controls).Describe() },
		Changed:  differ(func(c Config) button.Wiring { return *k.wiring(&c.Controls) }),
		Open:     func(c Config, host Host) retry.Task { return openControl(*k.wiring(&c.Controls), k.kind, host) },
		Reset: func(c Config) []state.Input {
			// A switch that has only moved to another pin keeps its position until that pin has been read.
			if k.name == string(engine.MuteSwitch) && !k.wiring(&c.Controls).Enabled() {
				return []state.Input{{Kind: state.SetMuted}}
			}
			return nil
		},
		Check: func(_ context.Context, c Config, daemon Daemon) (string, error) {
			return checkControl(*k.wiring(&c.Controls), daemon, c.caveat(k.action, k.unanswered))
		},
	}
}

// validate fills in what the board gives, and refuses a pin or a key that the LEDs, the action button or an earlier control has.
func (k control) validate(c *Config) error {
	wiring := k.wiring(&c.Controls)
	if board := c.LEDs.Preset; board != nil {
		*wiring = wiring.Over(*k.wiring(&board.Controls))
	}
	if err := wiring.Validate(); err != nil {
		return err
	}
	if wiring.Pin == "" && (wiring.ActiveLow != nil || wiring.Pull != "") {
		return setting.Errorf("pin", "missing; add one, such as GPIO26, or none")
	}
	if !wiring.Enabled() {
		return nil
	}
	key := "key"
	if wiring.Pin.Used() {
		key = "pin"
	}
	for _, earlier := range controls {
		if earlier.name == k.name {
			break
		}
		if earlier.wiring(&c.Controls).Same(*wiring) {
			return setting.Errorf(key, "%s is already used by controls.%s; choose another %s, or set one of the two to none", wiring.Name(), earlier.name, key)
		}
	}
	if wiring.Pin.Used() {
		return setting.Under(key, c.LEDs.CheckFree(wiring.Pin))
	}
	if wiring.Same(c.LEDs.Button.Wiring) {
		return setting.Errorf(key, "%s is already used by leds.button; choose another key", wiring.Name())
	}
	return nil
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
	return wiring.Describe() + caveat, unlessDenied(err, daemon)
}

// unlessDenied drops doctor's own lack of permission, since a daemon that lacks it says so itself.
func unlessDenied(err error, daemon Daemon) error {
	if daemon.Current && (errors.Is(err, problem.DeviceRootOnly) || errors.Is(err, problem.DeviceGroup) || errors.Is(err, problem.InputDenied)) {
		return nil
	}
	return err
}
