# Slower and softer, for a bedroom. Its errors flash under three times a second.
idle: {pattern: "off", color: "#ffffff", period: 4s}
listening: {pattern: breathe, color: "#4078c0", period: 3s}
thinking: {pattern: spin, color: "#a050b0", period: 1200ms}
speaking: {pattern: level, color: "#50b058", period: 500ms}
muted: {pattern: dots, color: "#a00000", period: 8s}
offline: {pattern: beacon, color: "#a06000", period: 8s}
error: {pattern: blink, color: "#c00000", period: 400ms}
