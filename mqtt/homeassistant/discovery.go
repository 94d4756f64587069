package homeassistant

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"agentd/internal/encode"
	"agentd/light"
)

// Device is what Home Assistant is told about.
type Device struct {
	// ID has only letters, digits, _ and -.
	ID, Name, Version string
	Light             light.Abilities
	// Themes are the built-in ones.
	Themes []string
	// These say what the device can honour. TimerNames is whether they are published.
	CanInterrupt, CanListen, CanMute, HasButton, TimerNames bool
}

// HasThemes reports whether there is a choice of theme, and LEDs that show the difference.
func (d Device) HasThemes() bool { return d.HasLight() && len(d.Themes) > 0 }

// HasLight reports whether the LEDs can honour any of the light's settings.
func (d Device) HasLight() bool { return d.Light.Glow || d.Light.Dim }

// Topics are where the device's entities read and write.
type Topics struct {
	Availability, State, Event, Diagnostics string
	Timer, TimerNames                       string
	Light, LightSet                         string
	LEDs, BrightnessSet, ThemeSet           string
	InterruptSet, ListenSet, MuteSet        string
}

// discovery is Home Assistant's device-based discovery message.
type discovery struct {
	Device            deviceInfo           `json:"device"`
	Origin            origin               `json:"origin"`
	AvailabilityTopic string               `json:"availability_topic"`
	Components        map[string]component `json:"components"`
}

type deviceInfo struct {
	Identifiers []string `json:"identifiers"`
	Name        string   `json:"name"`
	Model       string   `json:"model"`
	Version     string   `json:"sw_version,omitempty"`
}

type origin struct {
	Name    string `json:"name"`
	Version string `json:"sw_version,omitempty"`
}

// component is one entity. With nothing but a platform, it removes that entity.
type component struct {
	Platform        string `json:"platform"`
	Name            string `json:"name,omitempty"`
	UniqueID        string `json:"unique_id,omitempty"`
	DefaultEntityID string `json:"default_entity_id,omitempty"`
	Icon            string `json:"icon,omitempty"`
	Category        string `json:"entity_category,omitempty"`
	DeviceClass     string `json:"device_class,omitempty"`

	StateTopic         string `json:"state_topic,omitempty"`
	ValueTemplate      string `json:"value_template,omitempty"`
	CommandTopic       string `json:"command_topic,omitempty"`
	CommandTemplate    string `json:"command_template,omitempty"`
	AttributesTopic    string `json:"json_attributes_topic,omitempty"`
	AttributesTemplate string `json:"json_attributes_template,omitempty"`

	Options    []string `json:"options,omitempty"`
	EventTypes []string `json:"event_types,omitempty"`
	Unit       string   `json:"unit_of_measurement,omitempty"`
	StateClass string   `json:"state_class,omitempty"`
	Min        *int     `json:"min,omitempty"`

	Schema     string         `json:"schema,omitempty"`
	ColorModes []string       `json:"supported_color_modes,omitempty"`
	Brightness bool           `json:"brightness,omitempty"`
	Effect     bool           `json:"effect,omitempty"`
	Effects    []light.Effect `json:"effect_list,omitempty"`
	Flash      *bool          `json:"flash,omitempty"`
	Transition *bool          `json:"transition,omitempty"`
}

// describe lists the entities that the device can honour. Their keys are part of their unique ids: never rename one.
func describe(device Device, t Topics) discovery {
	components := readings(t)
	maps.Copy(components, totals(t))
	maps.Copy(components, timerReadings(device, t))
	maps.Copy(components, ledControls(device, t))
	maps.Copy(components, controls(device, t))
	for key, c := range components {
		c.UniqueID = "agentd_" + device.ID + "_" + key
		c.DefaultEntityID = c.Platform + "." + strings.ToLower(strings.ReplaceAll(device.ID, "-", "_")) + "_" + key
		components[key] = c
	}
	return discovery{
		Device: deviceInfo{
			Identifiers: []string{"agentd_" + device.ID}, Name: cmp.Or(device.Name, device.ID), Model: "agentd", Version: device.Version,
		},
		Origin:            origin{Name: "agentd", Version: device.Version},
		AvailabilityTopic: t.Availability,
		Components:        components,
	}
}

// Discovery returns the payloads that replace an earlier discovery message, which may be nil, in the order to send them.
// Home Assistant keeps an entity that is merely left out, so any that only the earlier message has is removed first.
func Discovery(device Device, t Topics, earlier []byte) [][]byte {
	d := describe(device, t)
	current, entities := encode.JSON(d), len(d.Components)
	for key, old := range decodeDiscovery(earlier).Components {
		if _, kept := d.Components[key]; !kept && old.Platform != "" {
			d.Components[key] = component{Platform: old.Platform}
		}
	}
	if len(d.Components) == entities {
		return [][]byte{current}
	}
	return [][]byte{encode.JSON(d), current}
}

// OffersLight reports whether a discovery message has an entity for the LEDs.
func OffersLight(payload []byte) bool {
	components := decodeDiscovery(payload).Components
	return components["light"].Platform != "" || components["brightness"].Platform != ""
}

// AvailabilityTopic is that of the device which a discovery message describes, or "".
func AvailabilityTopic(payload []byte) string { return decodeDiscovery(payload).AvailabilityTopic }

func decodeDiscovery(payload []byte) (d discovery) {
	_ = json.Unmarshal(payload, &d) // What cannot be read made no entities.
	return d
}

func names[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
