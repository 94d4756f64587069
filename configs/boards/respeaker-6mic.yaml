# Seeed ReSpeaker 6-Mic Circular Array.
driver: apa102
spi: /dev/spidev0.1
count: 12
order: bgr
power_pin: GPIO5
button: {pin: GPIO26}
i2s: true
