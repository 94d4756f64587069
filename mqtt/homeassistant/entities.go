package homeassistant

import "agentd/state"

const mutedTemplate = "{{ 'ON' if value_json.muted else 'OFF' }}"

func readings(t Topics) map[string]component {
	return map[string]component{
		"state": {
			Platform: "sensor", Name: "State", Icon: "mdi:account-voice", DeviceClass: "enum", Options: names(state.States()),
			StateTopic: t.State, ValueTemplate: "{{ value_json.state }}",
		},
		"speaking": {
			Platform: "binary_sensor", Name: "Speaking", Icon: "mdi:volume-high",
			StateTopic: t.State, ValueTemplate: "{{ 'ON' if value_json.state == 'speaking' else 'OFF' }}",
		},
		"listening": {
			Platform: "binary_sensor", Name: "Listening", Icon: "mdi:microphone",
			StateTopic: t.State, ValueTemplate: "{{ 'ON' if value_json.listening else 'OFF' }}",
		},
		"active": {
			Platform: "binary_sensor", Name: "Active", Icon: "mdi:chat-processing",
			StateTopic: t.State, ValueTemplate: "{{ 'ON' if value_json.active else 'OFF' }}",
		},
		"muted": {
			Platform: "binary_sensor", Name: "Muted", Icon: "mdi:microphone-off",
			StateTopic: t.State, ValueTemplate: mutedTemplate,
		},
		"event": {Platform: "event", Name: "Event", StateTopic: t.Event, EventTypes: names(state.EventTypes())},
		"tail": {
			Platform: "sensor", Name: "Last reply tail", Category: "diagnostic",
			DeviceClass: "duration", Unit: "ms", StateClass: "measurement",
			StateTopic: t.Diagnostics, ValueTemplate: "{{ value_json.tail_ms }}",
		},
		"ended_by": {
			Platform: "sensor", Name: "Last reply ended by", Category: "diagnostic", Icon: "mdi:flag-checkered",
			DeviceClass: "enum", Options: names(state.Endings()),
			StateTopic: t.Diagnostics, ValueTemplate: "{{ value_json.ended_by }}",
		},
		"monitor": {
			Platform: "sensor", Name: "Playback monitor", Category: "diagnostic", Icon: "mdi:ear-hearing",
			StateTopic: t.Diagnostics, ValueTemplate: "{{ value_json.monitor }}",
		},
		"problem": {
			Platform: "binary_sensor", Name: "Problem", Category: "diagnostic", DeviceClass: "problem",
			StateTopic: t.Diagnostics, ValueTemplate: "{{ 'ON' if value_json.problems else 'OFF' }}",
			AttributesTopic: t.Diagnostics, AttributesTemplate: "{{ {'problems': value_json.problems} | tojson }}",
		},
	}
}

// totals start from zero with each start of the daemon, which total_increasing allows for.
func totals(t Topics) map[string]component {
	total := func(name, icon, value string) component {
		return component{
			Platform: "sensor", Name: name, Category: "diagnostic", Icon: icon, StateClass: "total_increasing",
			StateTopic: t.Diagnostics, ValueTemplate: "{{ " + value + " }}",
		}
	}
	const ends = "value_json.totals.ended_by"
	return map[string]component{
		"started": {
			Platform: "sensor", Name: "Started", Category: "diagnostic", DeviceClass: "timestamp",
			StateTopic: t.Diagnostics, ValueTemplate: "{{ value_json.started_at }}",
		},
		"replies_ended":     total("Replies ended", "mdi:counter", ends+".values() | sum"),
		"replies_unheard":   total("Replies unheard", "mdi:ear-hearing-off", ends+".no_audio + "+ends+".server"),
		"replies_timed_out": total("Replies timed out", "mdi:timer-alert-outline", ends+".timeout"),
		"replies_resumed":   total("Replies resumed", "mdi:play-pause", "value_json.totals.resumed"),
	}
}

func timerReadings(device Device, t Topics) map[string]component {
	end := component{
		Platform: "sensor", Name: "Timer end", Icon: "mdi:timer-outline", DeviceClass: "timestamp",
		StateTopic: t.Timer, ValueTemplate: "{{ value_json.ends_at }}",
	}
	ringing := component{
		Platform: "binary_sensor", Name: "Timer ringing", Icon: "mdi:bell-ring",
		StateTopic: t.Timer, ValueTemplate: "{{ 'ON' if value_json.ringing else 'OFF' }}",
	}
	if device.TimerNames {
		end.AttributesTopic, end.AttributesTemplate = t.TimerNames, "{{ {'timer_name': value_json.next} | tojson }}"
		ringing.AttributesTopic, ringing.AttributesTemplate = t.TimerNames, "{{ {'timer_name': value_json.ringing} | tojson }}"
	}
	return map[string]component{"timer_end": end, "timer_ringing": ringing}
}

func ledControls(device Device, t Topics) map[string]component {
	components := map[string]component{}
	can := device.Light
	if can.Glow {
		glow := component{
			Platform: "light", Name: "Light", Schema: "json", StateTopic: t.Light, CommandTopic: t.LightSet,
			// Without this flag, Home Assistant folds brightness into the colour and never sends it.
			Brightness: can.Dim || can.Color,
			ColorModes: []string{colorMode(can)}, Flash: new(true), Transition: new(false),
		}
		if len(can.Effects) > 1 {
			glow.Effect, glow.Effects = true, can.Effects
		}
		components["light"] = glow
	}
	if can.Dim {
		components["brightness"] = component{
			Platform: "number", Name: "LED brightness", Category: "config", Icon: "mdi:brightness-6", Unit: "%", Min: new(0),
			StateTopic: t.LEDs, ValueTemplate: "{{ (value_json.brightness / 2.55) | round | int }}",
			CommandTopic: t.BrightnessSet, CommandTemplate: "{{ value }}%",
		}
	}
	if device.HasThemes() {
		components["theme"] = component{
			Platform: "select", Name: "Theme", Category: "config", Icon: "mdi:palette", Options: themeOptions(device.Themes),
			StateTopic: t.LEDs, ValueTemplate: "{{ value_json.theme }}", CommandTopic: t.ThemeSet,
		}
	}
	return components
}

func controls(device Device, t Topics) map[string]component {
	components := map[string]component{}
	if device.HasButton {
		components["button"] = component{
			Platform: "event", Name: "Button", DeviceClass: "button", EventTypes: names(state.Gestures()), StateTopic: t.Event,
			// Home Assistant passes over an empty object in silence.
			ValueTemplate: "{{ ({'event_type': value_json.gesture} if value_json.event_type == 'button_pressed' else {}) | tojson }}",
		}
	}
	if device.CanMute {
		components["mute"] = component{
			Platform: "switch", Name: "Mute", Icon: "mdi:microphone-off",
			StateTopic: t.State, ValueTemplate: mutedTemplate, CommandTopic: t.MuteSet,
		}
	}
	if device.CanListen {
		components["listen"] = component{Platform: "button", Name: "Listen", Icon: "mdi:microphone", CommandTopic: t.ListenSet}
	}
	if device.CanInterrupt {
		components["interrupt"] = component{Platform: "button", Name: "Interrupt", Icon: "mdi:stop", CommandTopic: t.InterruptSet}
	}
	return components
}
