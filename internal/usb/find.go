// Package usb sends vendor requests to a USB device through Linux's usbfs, without cgo.
//
// It can do nothing else. It cannot claim an interface or detach a driver, so the device's sound card keeps working,
// and it sends only the requests that the device's Model lists.
package usb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// ErrAbsent means that no such device is plugged in.
var ErrAbsent = errors.New("the USB device is not plugged in")

// ID is a kind of device.
type ID struct{ Vendor, Product uint16 }

// String gives the ID as lsusb prints it.
func (id ID) String() string { return fmt.Sprintf("%04x:%04x", id.Vendor, id.Product) }

// System is the kernel's files. The zero value is the real ones.
type System struct {
	// Root moves /dev and /sys.
	Root string
}

// Find returns the device node of the first such device, in the order of the ports' names.
func (s System) Find(id ID) (node string, found bool) {
	const devices = "/sys/bus/usb/devices"
	entries, _ := os.ReadDir(s.Root + devices) // A computer without USB has no such folder.
	for _, entry := range entries {
		attribute := func(name string) string {
			text, _ := os.ReadFile(filepath.Join(s.Root, devices, entry.Name(), name))
			return strings.TrimSpace(string(text))
		}
		if attribute("idVendor")+":"+attribute("idProduct") != id.String() {
			continue
		}
		bus, busErr := strconv.Atoi(attribute("busnum"))
		address, addressErr := strconv.Atoi(attribute("devnum"))
		if busErr == nil && addressErr == nil {
			return fmt.Sprintf("%s/dev/bus/usb/%03d/%03d", s.Root, bus, address), true
		}
	}
	return "", false
}
