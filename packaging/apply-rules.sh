#!/bin/sh
# Applies 60-agentd.rules to the devices that are already there.
set -eu
udevadm control --reload
udevadm trigger --settle -s gpio -s spidev -s leds -s ws2812-pio-rp1 -s input -s i2c-dev
# Other USB devices are left alone, since their rules may switch modes or load firmware.
udevadm trigger --settle -s usb -a idVendor=2886
