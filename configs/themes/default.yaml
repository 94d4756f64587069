idle: {pattern: "off", color: "#ffffff", period: 4s}
listening: {pattern: breathe, color: "#0070ff", period: 1600ms}
thinking: {pattern: spin, color: "#c040ff", period: 900ms}
speaking: {pattern: level, color: "#20ff60", period: 280ms}
muted: {pattern: dots, color: "#ff0000", period: 5s}
offline: {pattern: beacon, color: "#ff9800", period: 4s}
error: {pattern: blink, color: "#ff0000", period: 200ms}
