# Adafruit Voice Bonnet. The colour order is inferred from users' programs: confirm it with `agentd leds test`.
driver: apa102
data_pin: GPIO5
clock_pin: GPIO6
count: 3
order: rbg
button: {pin: GPIO17}
i2s: true
