// Package configs holds the data that is built into agentd: board presets and themes.
// Adding a file to boards/ or themes/ makes its name a valid setting.
package configs

import "embed"

// Presets holds boards/NAME.yaml, each a leds section, and themes/NAME.yaml, each a leds.theme section.
//
//go:embed boards/*.yaml themes/*.yaml
var Presets embed.FS
