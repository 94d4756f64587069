# A WS2812 strip on a Raspberry Pi 5, with the defaults of dtoverlay=ws2812-pio: 60 LEDs on GPIO4.
# The cap suits a strip that is fed from the header's 5 V.
driver: ws2812-pio
count: 60
max_current_ma: 500
