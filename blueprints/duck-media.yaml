blueprint:
  name: "agentd: duck the TV for a turn"
  description: >-
    Turns a media player down from the moment the agent listens until its reply has really ended.
    The volume also comes back if the device drops off the network. A volume set during the turn is kept.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    active:
      name: Turn sensor
      description: The device's Active sensor.
      selector:
        entity:
          filter: {integration: mqtt, domain: binary_sensor}
    player:
      name: Media player
      selector:
        entity:
          filter: {domain: media_player}
    percent:
      name: Volume during a turn
      description: As a share of the volume before it.
      default: 30
      selector:
        number: {min: 0, max: 100, unit_of_measurement: "%"}

# A turn that follows at once waits, so that it never takes the ducked volume for the usual one.
mode: queued
max_exceeded: silent
variables:
  active: !input active
  player: !input player
  percent: !input percent
triggers:
  - trigger: state
    entity_id: !input active
    to: "on"
actions:
  - condition: template
    value_template: "{{ is_state(active, 'on') and state_attr(player, 'volume_level') is number }}"
  - variables:
      usual: "{{ state_attr(player, 'volume_level') }}"
      ducked: "{{ (state_attr(player, 'volume_level') * percent / 100) | round(2) }}"
  - action: media_player.volume_set
    continue_on_error: true
    target:
      entity_id: !input player
    data:
      volume_level: "{{ ducked }}"
  - alias: Wait until the turn is over or the device is unavailable
    wait_template: "{{ not is_state(active, 'on') }}"
  - alias: Stop if somebody has set another volume
    # Players round a volume to their own steps, and some report it late.
    condition: template
    value_template: >-
      {% set volume = state_attr(player, 'volume_level') | float(ducked) %}
      {{ (volume - ducked) | abs < 0.04 or (volume - usual) | abs < 0.005 }}
  - action: media_player.volume_set
    target:
      entity_id: !input player
    data:
      volume_level: "{{ usual }}"
  - alias: Wait until the player reports it
    wait_template: "{{ (state_attr(player, 'volume_level') | float(usual) - usual) | abs < 0.005 }}"
    timeout: 3
