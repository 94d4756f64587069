blueprint:
  name: "agentd: act on the button's gestures"
  description: Runs your actions on a double, triple or long press of the action button.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    button:
      name: Button
      selector:
        entity:
          filter: {integration: mqtt, domain: event, device_class: button}
    double:
      name: Double press
      default: []
      selector:
        action: {}
    triple:
      name: Triple press
      default: []
      selector:
        action: {}
    long:
      name: Long press
      default: []
      selector:
        action: {}

mode: queued
triggers:
  # An event entity's state is the time of its last event, which it repeats on coming back.
  - trigger: state
    entity_id: !input button
    not_from: [unavailable]
    not_to: [unavailable, unknown]
actions:
  - choose:
      - conditions: "{{ trigger.to_state.attributes.event_type == 'double' }}"
        sequence: !input double
      - conditions: "{{ trigger.to_state.attributes.event_type == 'triple' }}"
        sequence: !input triple
      - conditions: "{{ trigger.to_state.attributes.event_type == 'long' }}"
        sequence: !input long
