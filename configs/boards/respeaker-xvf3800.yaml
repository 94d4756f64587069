# Seeed ReSpeaker XVF3800 USB 4-Mic Array, with its USB firmware.
driver: xvf3800
