blueprint:
  name: "agentd: show the doorbell"
  description: Blinks the LEDs when the doorbell rings, and then brings back what they showed.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    doorbell:
      name: Doorbell
      selector:
        entity:
          filter:
            domain: [binary_sensor, event]
    agentd_id:
      name: Device id
      description: The id that `agentd status` shows, such as kitchen.
      selector:
        text: {}
    topic_prefix:
      name: Topic prefix
      description: The mqtt.topic_prefix in agentd's config.
      default: agentd
      selector:
        text: {}
    color:
      name: Colour
      default: [255, 0, 255]
      selector:
        color_rgb: {}
    seconds:
      name: Duration
      default: 10
      selector:
        number: {min: 1, max: 120, unit_of_measurement: s}

variables:
  agentd_id: !input agentd_id
  topic_prefix: !input topic_prefix
  color: !input color
  seconds: !input seconds
triggers:
  # An event entity's state is the time of its last event, which it repeats on coming back.
  - trigger: state
    entity_id: !input doorbell
    not_from: [unavailable]
    not_to: ["off", unavailable, unknown]
actions:
  - action: mqtt.publish
    data:
      topic: "{{ (topic_prefix | string | trim).rstrip('/') }}/{{ agentd_id | trim }}/notice/set"
      payload: >-
        {"id": "doorbell", "pattern": "blink", "seconds": {{ seconds }},
        "color": "#{{ '%02x%02x%02x' | format(color[0], color[1], color[2]) }}"}
