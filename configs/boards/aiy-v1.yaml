# Google AIY Voice HAT v1: the LED inside the arcade button.
driver: gpio
pins: {led: GPIO25}
button: {pin: GPIO23}
i2s: true
reserved: {GPIO16: the amplifier's enable}
