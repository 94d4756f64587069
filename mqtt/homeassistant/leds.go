package homeassistant

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"agentd/internal/encode"
	"agentd/light"
)

// configuredTheme is the select's option for the theme in the config file.
const configuredTheme = "configured"

func themeOptions(themes []string) []string { return append([]string{configuredTheme}, themes...) }

// EncodeLEDs reports the settings that are not the glow's.
func EncodeLEDs(settings light.Settings, themes []string) []byte {
	report := struct {
		Brightness uint8  `json:"brightness"`
		Theme      string `json:"theme"`
	}{settings.Brightness, configuredTheme}
	if slices.Contains(themes, settings.Theme) {
		report.Theme = settings.Theme
	}
	return encode.JSON(report)
}

// DecodeTheme returns one of the themes, or "" for the config's.
func DecodeTheme(text string, themes []string) (string, error) {
	if err := oneOf("theme", &text, themeOptions(themes)); err != nil || text == configuredTheme {
		return "", err
	}
	return text, nil
}

// DecodeBrightness takes 0 to 255, or a percentage.
func DecodeBrightness(text string) (uint8, error) {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value = value * 255 / 100
	}
	brightness, rangeErr := level("brightness", &value)
	if cmp.Or(err, rangeErr) != nil {
		return 0, errors.New("brightness must be a number from 0 to 255, or from 0% to 100%")
	}
	return brightness, nil
}

// DecodeSwitch takes ON and OFF, and the other ways in which people write them.
func DecodeSwitch(text string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "on", "true", "1":
		return true, true
	case "off", "false", "0":
		return false, true
	}
	return false, false
}

// level allows fractions, which templates often leave.
func level(key string, value *float64) (uint8, error) {
	if value == nil || math.IsNaN(*value) || *value < 0 || *value > 255 {
		return 0, errors.New(key + " must be a number from 0 to 255")
	}
	return uint8(math.Round(*value)), nil
}
