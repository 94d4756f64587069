# Blue, yellow and white, which stay apart for people who confuse red with green.
idle: {pattern: "off", color: "#ffffff", period: 4s}
listening: {pattern: breathe, color: "#0050ff", period: 1600ms}
thinking: {pattern: spin, color: "#ffe000", period: 900ms}
speaking: {pattern: level, color: "#ffffff", period: 280ms}
muted: {pattern: dots, color: "#ff0000", period: 5s}
offline: {pattern: beacon, color: "#c000ff", period: 4s}
error: {pattern: blink, color: "#ff0000", period: 200ms}
