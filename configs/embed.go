package configs

import "embed"

// Presets holds boards/NAME.yaml, each a leds section, and themes/NAME.yaml, each a leds.theme section.
//
//go:embed boards/*.yaml themes/*.yaml
var Presets embed.FS

// ALSA holds alsa/*.conf: the definition of the device agentd, and the files that route another device through it.
//
//go:embed alsa/*.conf
var ALSA embed.FS
