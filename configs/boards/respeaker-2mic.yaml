# Seeed ReSpeaker 2-Mics Pi HAT, and its copy, the Keyestudio KS0314.
# It has no LED power pin: GPIO12 only goes to the Grove socket.
driver: apa102
spi: /dev/spidev0.0
count: 3
order: bgr
button: {pin: GPIO17}
i2s: true
