# Blue, yellow and white, which stay apart for people who confuse red with green.
idle: {pattern: "off", color: "#ffffff", period: 4s}
listening: {pattern: breathe, color: "#0050ff", period: 1600ms}
thinking: {pattern: spin, color: "#ffe000", period: 900ms}
speaking: {pattern: level, color: "#ffffff", period: 280ms}
muted: {pattern: dots, color: "#ff0000", period: 5s}
offline: {pattern: beacon, color: "#c000ff", period: 4s}
error: {pattern: blink, color: "#ff0000", period: 200ms}
timer: {pattern: solid, color: "#ffe000", period: 2s}
paused: {pattern: solid, color: "#808080", period: 2s}
ringing: {pattern: blink, color: "#ffe000", period: 500ms}
volume: {pattern: solid, color: "#ffffff", period: 2s}
speaker_muted: {pattern: solid, color: "#ffe000", period: 8s}
notices:
  booting: {pattern: spin, color: "#ffffff", period: 1600ms}
  setup: {pattern: blink, color: "#ffffff", color2: "#404040", period: 2400ms}
  updating: {pattern: spin, color: "#ffffff", color2: "#807000", period: 2400ms}
  low_battery: {pattern: beacon, color: "#ffe000", period: 2s}
  message: {pattern: breathe, color: "#ffe000", period: 3s}
