package button

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"agentd/internal/pins"
	"agentd/internal/setting"
	"agentd/protocol/problem"
	"agentd/state"
)

// Wiring says how a button or a switch is connected: to a pin, or as a key of an input device. With neither there is none.
type Wiring struct {
	Pin pins.Pin `yaml:"pin"`
	// ActiveLow, the default, suits a contact between the pin and ground. False suits one to 3.3 V.
	ActiveLow *bool `yaml:"active_low"`
	// Pull is up, down or none. By default the pin is pulled away from its active level.
	Pull string `yaml:"pull"`

	// Device is an input device's name or path.
	Device string `yaml:"device"`
	Key    Key    `yaml:"key"`
}

// UnmarshalText lets "GPIO17" stand for "{pin: GPIO17}".
func (w *Wiring) UnmarshalText(pin []byte) error {
	w.Pin = pins.Pin(pin)
	return nil
}

// Over returns w with what it leaves out taken from a board's valid wiring.
func (w Wiring) Over(board Wiring) Wiring {
	pin := w.Pin
	_ = pin.Normalize("pin") // Validate reports this.
	if pin == "" {
		w.Device, w.Key = cmp.Or(w.Device, board.Device), cmp.Or(w.Key, board.Key)
	}
	// The board's polarity says nothing of a contact on another pin.
	if !w.isKey() && (pin == "" || pin.Same(board.Pin)) {
		w.Pin, w.ActiveLow, w.Pull = board.Pin, cmp.Or(w.ActiveLow, board.ActiveLow), cmp.Or(w.Pull, board.Pull)
	}
	return w
}

// Validate refuses a pin or a key that is not one, and a mixture of the two.
func (w *Wiring) Validate() error {
	w.Device = strings.TrimSpace(w.Device)
	if err := cmp.Or(w.Pin.Normalize("pin"), w.Key.normalize()); err != nil {
		return err
	}
	if w.Pull != "" {
		if err := setting.OneOf("pull", &w.Pull, "up", "down", "none"); err != nil {
			return err
		}
	}
	switch _, isKeyName := keyCodes[Key(w.Pin)]; {
	case isKeyName:
		return setting.Errorf("pin", "%s is an input device's key; write {device: gpio-keys, key: %[1]s}, with your device's name", w.Pin)
	case w.Pin.Used() && w.Pull == "down" && w.ActiveLow == nil:
		return setting.Errorf("pull", "a pin counts as pressed while it is low; add `active_low: false` for a contact to 3.3 V, or remove this key for one to ground")
	case !w.isKey() || w.Pin == pins.None:
		return nil
	case w.Pin != "":
		return setting.Errorf("pin", "a control is on a pin, or is a device's key; remove pin, or device and key")
	case w.Device == "":
		return setting.Errorf("key", "it needs a device; add one, by a name that `grep Name /proc/bus/input/devices` prints or by its path")
	case w.Key == "":
		return setting.Errorf("device", "it needs a key; add one, such as key: KEY_MICMUTE")
	case w.ActiveLow != nil:
		return setting.Errorf("active_low", "an input device has its own polarity, in its overlay; remove this key")
	case w.Pull != "":
		return setting.Errorf("pull", "an input device has its own pull, in its overlay; remove this key")
	case filepath.IsAbs(w.Device) && !strings.HasPrefix(filepath.Clean(w.Device), inputFolder+"/"):
		return setting.Errorf("device", "%q is not an input device; give its name, or a path in %s", w.Device, inputFolder)
	}
	return nil
}

func (w Wiring) isKey() bool { return w.Device != "" || w.Key != "" }

// Enabled reports whether a valid Wiring names a pin or a key.
func (w Wiring) Enabled() bool { return w.Pin.Used() || w.Pin == "" && w.isKey() }

// Same reports whether two valid Wirings are for one contact.
func (w Wiring) Same(other Wiring) bool {
	return w.Enabled() && other.Enabled() && strings.EqualFold(w.Name(), other.Name())
}

// Name is the pin, or the key and its device.
func (w Wiring) Name() string {
	if w.isKey() {
		return string(w.Key) + " of " + w.Device
	}
	return string(w.Pin)
}

// Describe says in a few words how a valid Wiring is connected, or is "" if it is not.
func (w Wiring) Describe() string {
	if !w.Enabled() {
		return ""
	}
	if w.isKey() {
		return w.Name()
	}
	text := w.Name() + ", active high"
	if w.activeLow() {
		text = w.Name() + ", active low"
	}
	if w.Pull != "" {
		text += ", pull " + w.Pull
	}
	return text
}

// Check returns what would keep the control from working. It takes nothing, so it can run beside the daemon.
func (w Wiring) Check() error {
	if !w.isKey() {
		return problem.FromPins(pins.System{}.Check(w.Pin))
	}
	key, err := openKey("", w)
	if err == nil {
		key.close()
	}
	return err
}

func (w Wiring) activeLow() bool { return w.ActiveLow == nil || *w.ActiveLow }

// Config is the leds.button section, which is the action button.
type Config struct {
	Wiring  `yaml:",inline"`
	Actions `yaml:",inline"`
}

// Over returns c with what it leaves out taken from a board's valid button.
func (c Config) Over(board Config) Config {
	c.Wiring = c.Wiring.Over(board.Wiring)
	// Gestures and push-to-talk exclude each other, so actions are taken together or not at all.
	c.Actions = cmp.Or(c.Actions, board.Actions)
	return c
}

// Describe adds to the wiring what each gesture does.
func (c Config) Describe() string {
	text := c.Wiring.Describe()
	switch {
	case text == "":
		return ""
	case c.PushToTalk:
		return text + ", push to talk"
	}
	for _, gesture := range state.Gestures() {
		if action := c.Of(gesture); action != None {
			text += fmt.Sprintf(", %s press: %s", gesture, action)
		}
	}
	return text
}

// Validate refuses wiring or an action that cannot be.
func (c *Config) Validate() error { return cmp.Or(c.Wiring.Validate(), c.validate()) }

// Controls are the buttons and the switch, apart from the action button.
type Controls struct {
	VolumeUp   Wiring `yaml:"volume_up"`
	VolumeDown Wiring `yaml:"volume_down"`
	MuteButton Wiring `yaml:"mute_button"`
	MuteSwitch Wiring `yaml:"mute_switch"`
}

// Validate refuses wiring that cannot be.
func (c *Controls) Validate() error {
	return cmp.Or(
		setting.Under("volume_up", c.VolumeUp.Validate()), setting.Under("volume_down", c.VolumeDown.Validate()),
		setting.Under("mute_button", c.MuteButton.Validate()), setting.Under("mute_switch", c.MuteSwitch.Validate()),
	)
}
