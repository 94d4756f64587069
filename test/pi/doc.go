// Package pi follows the README's commands on an emulated Raspberry Pi 3B, and tests the
// installed package there against a real kernel, systemd, udev, ALSA and PipeWire. Pins are read
// from the GPIO register, outside the guest.
//
// Run it with "make test-pi", which first has image.sh make the guest.
package pi
