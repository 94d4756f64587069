package homeassistant

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"agentd/internal/color"
	"agentd/internal/setting"
	"agentd/light"
	"agentd/protocol"
)

// The first two are the lengths that Home Assistant sends by default.
const (
	shortFlash = 2 * time.Second
	longFlash  = 10 * time.Second
	maxFlash   = time.Minute
)

// LightCommand is what a command asks of the light.
type LightCommand struct {
	Change light.Change
	// Flash is how long to flash, or zero. FlashColor is nil for the glow's own colour.
	Flash      time.Duration
	FlashColor *light.Color
}

// jsonCommand is a command of Home Assistant's JSON light, with zigbee2mqtt's additions.
type jsonCommand struct {
	State      *scalar       `json:"state"`
	Brightness *float64      `json:"brightness"`
	Color      *jsonColor    `json:"color"`
	Effect     *light.Effect `json:"effect"`
	Flash      *scalar       `json:"flash"`
	// These are accepted and unused, so that a report can be sent back, and a script for other lights works.
	ColorMode  string  `json:"color_mode"`
	Transition float64 `json:"transition"`
}

// scalar is a JSON string, number or boolean, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	*s = scalar(strings.ToLower(strings.Trim(string(data), `" `)))
	return nil
}

// jsonColor is {"r":…,"g":…,"b":…}, {"hex":…} or a string.
type jsonColor light.Color

func (c *jsonColor) UnmarshalJSON(data []byte) (err error) {
	var fields struct {
		R, G, B *float64
		Hex     *string
	}
	if json.Unmarshal(data, &fields.Hex) != nil {
		fields.Hex = nil
		if decodeStrictly(data, &fields) != nil {
			return errors.New(`color must be like "#ff8000", {"hex":"#ff8000"} or {"r":255,"g":128,"b":0}`)
		}
	}
	if fields.Hex != nil {
		return c.parse(*fields.Hex)
	}
	var errs [3]error
	c.R, errs[0] = level("color.r", fields.R)
	c.G, errs[1] = level("color.g", fields.G)
	c.B, errs[2] = level("color.b", fields.B)
	return errors.Join(errs[:]...)
}

func (c *jsonColor) parse(text string) error {
	rgb, ok := color.Parse(text)
	if !ok {
		return errors.New("color is not #rrggbb, or one of " + color.Names)
	}
	*c = jsonColor{R: rgb[0], G: rgb[1], B: rgb[2]}
	return nil
}

// DecodeLight takes a JSON command or a plain one, for LEDs with these abilities. One bad value refuses all of it.
func DecodeLight(payload []byte, can light.Abilities) (LightCommand, error) {
	var c jsonCommand
	var err error
	if bytes.HasPrefix(payload, []byte("{")) {
		err = decodeStrictly(payload, &c)
	} else {
		c, err = decodePlain(strings.ToLower(string(payload)))
	}
	if err != nil {
		return LightCommand{}, err
	}
	change, err := c.change(can)
	if err != nil || c.Flash == nil {
		return LightCommand{Change: change}, err
	}
	// Home Assistant sends ON with a flash, but a flash must not leave the glow on or change its colour.
	command := LightCommand{FlashColor: change.Color, Change: light.Change{Toggle: change.Toggle}}
	if change.On != nil && !*change.On {
		command.Change.On = change.On
	}
	command.Flash, err = flashLength(string(*c.Flash))
	return command, err
}

// decodePlain takes one word. A colour or a percentage turns the glow on too.
func decodePlain(text string) (jsonCommand, error) {
	c := jsonCommand{State: new(scalar("on"))}
	var glow jsonColor
	_, isSwitch := DecodeSwitch(text)
	switch {
	case isSwitch, text == "toggle":
		*c.State = scalar(text)
	case text == "flash":
		c.Flash = new(scalar("short"))
	case strings.HasSuffix(text, "%"):
		brightness, err := DecodeBrightness(text)
		c.Brightness = new(float64(brightness))
		return c, err
	// A bare number such as 128 is refused, even with the six digits of a hex colour.
	case strings.Trim(text, "0123456789") != "" && glow.parse(text) == nil:
		c.Color = &glow
	default:
		return c, errors.New("it is not ON, OFF, TOGGLE, FLASH, a colour such as #ff8000, a percentage or a JSON object")
	}
	return c, nil
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		// The library has no type for this error, and quotes the key.
		if key, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			return errors.New(strings.TrimSpace("unknown field " + protocol.PlainName(strings.Trim(key, `"`))))
		}
		return err
	}
	if decoder.InputOffset() < int64(len(data)) {
		return errors.New("there is text after the JSON object")
	}
	return nil
}

// oneOf is setting.OneOf with an error that does not quote the value.
func oneOf[T ~string](key string, value *T, choices []T) error {
	if setting.OneOf(key, value, choices...) != nil {
		return fmt.Errorf("%s is not known; use one of %s", key, strings.Join(names(choices), ", "))
	}
	return nil
}

func (c jsonCommand) change(can light.Abilities) (light.Change, error) {
	change := light.Change{Effect: c.Effect, Color: (*light.Color)(c.Color)}
	if c.State != nil {
		if on, ok := DecodeSwitch(string(*c.State)); ok {
			change.On = &on
		} else if change.Toggle = *c.State == "toggle"; !change.Toggle {
			return change, errors.New("state is not ON, OFF or TOGGLE")
		}
	}
	if c.Effect != nil {
		// These are how Home Assistant and its scripts end an effect.
		if name := strings.ToLower(string(*c.Effect)); name == "off" || name == "none" {
			*c.Effect = light.Solid
		}
		if err := oneOf("effect", c.Effect, light.Effects()); err != nil {
			return change, err
		}
	}
	if c.Brightness != nil {
		brightness, err := level("brightness", c.Brightness)
		return withBrightness(change, brightness, can), err
	}
	if change == (light.Change{}) && c.Flash == nil {
		return change, errors.New("it sets none of state, brightness, color, effect and flash")
	}
	return change, nil
}

// withBrightness gives the brightness to what the rest of the command is about.
func withBrightness(change light.Change, brightness uint8, can light.Abilities) light.Change {
	switch {
	case !can.Glow:
		change.Brightness = &brightness
	case change == light.Change{}:
		// Home Assistant's light always sends a state. A brightness alone is a script dimming the whole device.
		change.Brightness, change.GlowBrightness = &brightness, &brightness
	case brightness == 0:
		// As with other lights, this is off, and the next ON has the brightness from before.
		change.On, change.Toggle = new(false), false
	default:
		change.GlowBrightness = &brightness
	}
	return change
}

func flashLength(text string) (time.Duration, error) {
	switch text {
	case "short", "true":
		return shortFlash, nil
	case "long":
		return longFlash, nil
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 && seconds <= maxFlash.Seconds() {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, fmt.Errorf("flash must be short, long, or up to %v seconds", maxFlash.Seconds())
}
