# Seeed ReSpeaker 4-Mic Array (the round one).
driver: apa102
spi: /dev/spidev0.1
count: 12
order: bgr
power_pin: GPIO5
i2s: true
