# Seeed ReSpeaker USB Mic Array v2 (XVF3000).
driver: respeaker-usb
