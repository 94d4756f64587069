// Package homeassistant writes and reads Home Assistant's MQTT payloads: discovery, and the JSON light. It does no I/O.
package homeassistant
