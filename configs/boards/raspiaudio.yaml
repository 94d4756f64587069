# Raspiaudio MIC+ and Ultra.
driver: gpio
pins: {led: GPIO25}
button: {pin: GPIO23}
i2s: true
