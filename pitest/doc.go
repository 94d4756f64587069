// Package pitest installs the arm64 package on an emulated Raspberry Pi 3B and tests it there,
// against a real kernel, systemd and udev. Pins are read from the GPIO register, outside the guest.
//
// Run it with "make test-pi", which first has image.sh make the guest.
package pitest
