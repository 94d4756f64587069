package homeassistant

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"agentd/internal/encode"
	"agentd/internal/setting"
	"agentd/light"
)

// lightState is Home Assistant's JSON light, as the device reports it.
type lightState struct {
	State      string       `json:"state"`
	ColorMode  string       `json:"color_mode"`
	Brightness *uint8       `json:"brightness,omitempty"`
	Color      *light.Color `json:"color,omitempty"`
	Effect     light.Effect `json:"effect,omitempty"`
}

// EncodeLight reports only what the LEDs honour.
func EncodeLight(settings light.Settings, can light.Abilities) []byte {
	report := lightState{State: "OFF", ColorMode: colorMode(can)}
	if settings.On && can.Glow {
		report.State = "ON"
	}
	if can.Dim || can.Color {
		report.Brightness = &settings.Brightness
	}
	if can.Color {
		report.Color = &settings.Color
	}
	if slices.Contains(can.Effects, settings.Effect) {
		report.Effect = settings.Effect
	}
	return encode.JSON(report)
}

func colorMode(can light.Abilities) string {
	switch {
	case can.Color:
		return "rgb"
	case can.Dim:
		return "brightness"
	default:
		return "onoff"
	}
}

// lightCommand is the same light, as a command. Numbers may have fractions, which templates often leave.
type lightCommand struct {
	State      *string                     `json:"state"`
	Brightness *float64                    `json:"brightness"`
	Color      *struct{ R, G, B *float64 } `json:"color"`
	Effect     *light.Effect               `json:"effect"`
	// These are accepted and unused, so that a report can be sent back, and a script for other lights works.
	ColorMode  string  `json:"color_mode"`
	Transition float64 `json:"transition"`
}

// DecodeLight takes a JSON command, or a bare ON or OFF. One bad value refuses all of it.
func DecodeLight(payload []byte) (light.Change, error) {
	if !bytes.HasPrefix(payload, []byte("{")) {
		return lightCommand{State: new(string(payload))}.change()
	}
	var command lightCommand
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&command); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return light.Change{}, fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		return light.Change{}, err
	}
	if decoder.InputOffset() < int64(len(payload)) {
		return light.Change{}, errors.New("there is text after the JSON object")
	}
	return command.change()
}

func (c lightCommand) change() (light.Change, error) {
	change := light.Change{Effect: c.Effect}
	var errs []error
	level := func(key string, value *float64) uint8 {
		if value == nil || *value < 0 || *value > 255 {
			errs = append(errs, fmt.Errorf("%s must be a number from 0 to 255", key))
			return 0
		}
		return uint8(math.Round(*value))
	}
	if c.State != nil {
		errs = append(errs, setting.OneOf("state", c.State, "on", "off"))
		change.On = new(*c.State == "on")
	}
	if c.Effect != nil {
		// These are how Home Assistant and its scripts end an effect.
		if name := strings.ToLower(string(*c.Effect)); name == "off" || name == "none" {
			*c.Effect = light.Solid
		}
		errs = append(errs, setting.OneOf("effect", c.Effect, light.Effects()...))
	}
	if c.Brightness != nil {
		change.Brightness = new(level("brightness", c.Brightness))
	}
	if c.Color != nil {
		change.Color = &light.Color{R: level("color.r", c.Color.R), G: level("color.g", c.Color.G), B: level("color.b", c.Color.B)}
	}
	if change == (light.Change{}) {
		errs = append(errs, errors.New("it sets none of state, brightness, color and effect"))
	}
	if err := errors.Join(errs...); err != nil {
		return light.Change{}, err
	}
	return change, nil
}
