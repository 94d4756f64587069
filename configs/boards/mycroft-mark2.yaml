# Mycroft Mark II with the SJ201 board, revision 6. Revision 10 has the same controls and no I2C ring.
driver: sj201
brightness: 0.5
button: {pin: GPIO24}
i2s: true
