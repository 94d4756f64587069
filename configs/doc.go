// Package configs holds the data that is built into agentd: board presets, themes and ALSA's config files.
// Adding a file to boards/ or themes/ makes its name a valid setting.
package configs
