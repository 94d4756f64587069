# The Raspberry Pi's own green activity LED. Older kernels name it led0.
driver: sysfs
names: {led: ACT}
dimmable: false
