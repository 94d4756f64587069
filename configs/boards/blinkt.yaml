# Pimoroni Blinkt!, which has no diffuser and dazzles at full brightness.
driver: apa102
data_pin: GPIO23
clock_pin: GPIO24
count: 8
order: bgr
brightness: 0.3
