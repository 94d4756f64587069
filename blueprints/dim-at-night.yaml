blueprint:
  name: "agentd: dim at night"
  description: Dims the assistant's LEDs for the night. Listening and muted stay visible, and the glow keeps its own brightness.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    brightness:
      name: LED brightness
      description: The number of that name, on one device or several.
      selector:
        entity:
          multiple: true
          filter: {integration: mqtt, domain: number}
    night:
      name: Night begins
      default: "22:00:00"
      selector:
        time: {}
    day:
      name: Day begins
      default: "07:00:00"
      selector:
        time: {}
    night_percent:
      name: Brightness at night
      default: 15
      selector:
        number: {min: 0, max: 100, unit_of_measurement: "%"}
    day_percent:
      name: Brightness by day
      default: 100
      selector:
        number: {min: 0, max: 100, unit_of_measurement: "%"}

variables:
  night_percent: !input night_percent
  day_percent: !input day_percent
triggers:
  - trigger: time
    at: !input night
    id: night
  - trigger: time
    at: !input day
    id: day
actions:
  - action: number.set_value
    target:
      entity_id: !input brightness
    data:
      value: "{{ night_percent if trigger.id == 'night' else day_percent }}"
