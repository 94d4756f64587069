# Mycroft Mark II with the SJ201 board, revision 6. Revision 10 has the same controls and no I2C ring.
driver: sj201
brightness: 0.5
button: {pin: GPIO24}
controls:
  volume_up: GPIO22
  volume_down: GPIO23
  # The slider grounds its pin while the microphone is on.
  mute_switch: {pin: GPIO25, active_low: false, pull: up}
i2s: true
reserved:
  GPIO4: the microphone processor's clock
  GPIO5: the amplifier's enable
  GPIO12: revision 10's ring
  GPIO13: revision 10's fan
  GPIO16: the microphone processor's power
  GPIO27: the microphone processor's reset
