package button

import (
	"cmp"
	"strings"

	"agentd/internal/setting"
	"agentd/state"
)

// Action is what a gesture does: a state.Action, or one of the choices below, which the engine makes from the state.
type Action string

// The choices.
const (
	// Auto does the first that applies: stop the bell, stop the turn, start listening.
	Auto Action = "auto"
	// Stop is Auto, but never starts listening.
	Stop       Action = "stop"
	ToggleMute Action = "toggle_mute"
	None       Action = "none"
)

// Actions says what the action button does. The zero value is the default.
type Actions struct {
	Single Action `yaml:"single"`
	Double Action `yaml:"double"`
	Triple Action `yaml:"triple"`
	Long   Action `yaml:"long"`
	// PushToTalk listens for as long as the button is held, and has no gestures.
	PushToTalk bool `yaml:"push_to_talk"`
}

// Of is the action of a gesture. A press that names no gesture is a single one.
func (a Actions) Of(gesture state.Gesture) Action {
	if gesture == state.Single || gesture == "" {
		return cmp.Or(a.Single, Auto)
	}
	return cmp.Or(*a.field(gesture), None)
}

func (a *Actions) field(gesture state.Gesture) *Action {
	switch gesture {
	case state.Double:
		return &a.Double
	case state.Triple:
		return &a.Triple
	case state.Long:
		return &a.Long
	}
	return &a.Single
}

func (a *Actions) validate() error {
	for _, gesture := range state.Gestures() {
		action := a.field(gesture)
		if *action == "" {
			continue
		}
		if err := action.normalize(string(gesture)); err != nil {
			return err
		}
		if a.PushToTalk && *action != None {
			return setting.Errorf(string(gesture), "a push-to-talk button has no gestures; remove this key, or push_to_talk")
		}
	}
	return nil
}

func (a *Action) normalize(key string) error {
	*a = Action(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(string(*a)))))
	switch {
	case setting.IsOff(string(*a)):
		*a = None
	case *a == "default":
		*a = Auto
	}
	choices := []Action{Auto, Stop, ToggleMute, None}
	for _, action := range state.Actions() {
		choices = append(choices, Action(action))
	}
	return setting.OneOf(key, a, choices...)
}
