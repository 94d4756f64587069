# Slower and softer, for a bedroom. Its errors flash under three times a second.
idle: {pattern: "off", color: "#ffffff", period: 4s}
listening: {pattern: breathe, color: "#4078c0", period: 3s}
thinking: {pattern: spin, color: "#a050b0", period: 1200ms}
speaking: {pattern: level, color: "#50b058", period: 500ms}
muted: {pattern: dots, color: "#a00000", period: 8s}
offline: {pattern: beacon, color: "#a06000", period: 8s}
error: {pattern: blink, color: "#c00000", period: 400ms}
timer: {pattern: solid, color: "#907800", period: 4s}
paused: {pattern: solid, color: "#505050", period: 4s}
ringing: {pattern: breathe, color: "#c0a000", period: 1200ms}
volume: {pattern: solid, color: "#a0a0a0", period: 4s}
speaker_muted: {pattern: solid, color: "#606060", period: 15s}
notices:
  booting: {pattern: spin, color: "#a0a0a0", period: 2400ms}
  setup: {pattern: spin, color: "#b07800", color2: "#303030", period: 3600ms}
  updating: {pattern: spin, color: "#00a078", period: 2400ms}
  low_battery: {pattern: beacon, color: "#a02878", period: 6s}
  message: {pattern: breathe, color: "#a0a000", period: 6s}
