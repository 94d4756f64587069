package homeassistant

import (
	"slices"

	"agentd/internal/encode"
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
	if settings.Glows() && can.Glow {
		report.State = "ON"
	}
	switch {
	case !can.Glow:
		report.Brightness = &settings.Brightness
	case can.Dim || can.Color:
		report.Brightness = &settings.GlowBrightness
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
