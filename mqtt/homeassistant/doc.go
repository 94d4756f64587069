// Package homeassistant writes and reads Home Assistant's MQTT payloads: discovery, the JSON light and the other settings. It does no I/O.
package homeassistant
