idle: {pattern: "off", color: "#ffffff", period: 4s}
listening: {pattern: breathe, color: "#0070ff", period: 1600ms}
thinking: {pattern: spin, color: "#c040ff", period: 900ms}
speaking: {pattern: level, color: "#20ff60", period: 280ms}
muted: {pattern: dots, color: "#ff0000", period: 5s}
offline: {pattern: beacon, color: "#ff9800", period: 4s}
error: {pattern: blink, color: "#ff0000", period: 200ms}
timer: {pattern: solid, color: "#ffd000", period: 2s}
paused: {pattern: solid, color: "#808080", period: 2s}
ringing: {pattern: blink, color: "#ffd000", period: 500ms}
volume: {pattern: solid, color: "#ffffff", period: 2s}
speaker_muted: {pattern: solid, color: "#c0c0c0", period: 8s}
notices:
  booting: {pattern: spin, color: "#ffffff", period: 1600ms}
  setup: {pattern: spin, color: "#ffa800", color2: "#404040", period: 2400ms}
  updating: {pattern: spin, color: "#00ffc0", period: 1600ms}
  low_battery: {pattern: beacon, color: "#ff40c0", period: 3s}
  message: {pattern: breathe, color: "#ffff00", period: 3s}
