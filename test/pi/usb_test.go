//go:build pi

package pi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	gadget = "/sys/kernel/config/usb_gadget/array"
	// requestLog has a line for each request that the gadget got.
	requestLog = "/run/requests"

	// startGadget joins a USB device to a USB host inside the guest's kernel.
	startGadget = `modprobe -a dummy_hcd libcomposite usb_f_fs
		mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
		mkdir ` + gadget + `; cd ` + gadget + `
		echo 0x2886 >idVendor
		mkdir configs/c.1 functions/ffs.array /run/array
		ln -s functions/ffs.array configs/c.1
		mount -t functionfs array /run/array
		install /home/pi/gadget /home/pi/agentd-armhf /usr/bin
		systemd-run --unit gadget -p StandardOutput=append:` + requestLog + ` gadget /run/array/ep0`
	unplug = "echo >" + gadget + "/UDC\n"
	// arrayNode prints the path of the gadget's device node.
	arrayNode = "udevadm info -r -q name /sys/bus/usb/devices/1-1"

	// tryNodes lists what the service may do with each USB node.
	tryNodes = `for node in /dev/bus/usb/*/*; do
			if (: <$node); then echo read $node; fi
			if (: >>$node); then echo write $node; fi
		done >/run/agentd/usb 2>/dev/null`

	// One colour is enough for the bytes, and a steady one leaves the ring still.
	arrayConfig = `
leds:
  board: %s
  theme:
    listening: {pattern: solid, color: "#0000ff"}
    thinking: {pattern: solid, color: "#ffff00"}
mqtt: {broker: ""}`
)

// usbFiles builds what usbArrays runs in the guest.
func usbFiles(t *testing.T, files string) {
	host(t, `export CGO_ENABLED=0
		GOARCH=arm64 go build -ldflags=-s -o "$1/gadget" ./gadget
		GOARCH=arm GOARM=6 go build -ldflags=-s -o "$1/agentd-armhf" ../../cmd/agentd`, files)
}

// plug connects the gadget as one of Seeed's products.
func (b *board) plug(t *testing.T, product string) {
	t.Helper()
	b.run(t, fmt.Sprintf(": >%s; cd %s; echo 0x%s >idProduct", requestLog, gadget, product))
	b.await(t, "echo dummy_udc.0 >"+gadget+"/UDC")
	b.await(t, arrayNode+"; udevadm settle")
}

func (b *board) awaitRequest(t *testing.T, request string) {
	t.Helper()
	b.await(t, fmt.Sprintf("tail -n 4 %s; grep -qx '%s' %[1]s", requestLog, request))
}

// takeRequests returns the requests since the last take.
func (b *board) takeRequests(t *testing.T) []string {
	t.Helper()
	return strings.FieldsFunc(b.run(t, "cat "+requestLog+"; : >"+requestLog), func(r rune) bool { return r == '\n' })
}

func usbArrays(t *testing.T, b *board) {
	b.run(t, startGadget)
	t.Run("the XVF3800", func(t *testing.T) { xvf3800(t, b) })
	t.Run("the Mic Array, from the armhf build", func(t *testing.T) { micArrayOnARMv6(t, b) })
}

func xvf3800(t *testing.T, b *board) {
	const ring = "40 00 0013 0014 "
	dark, yellow := ring+strings.Repeat("00000000", 12), ring+strings.Repeat("00ffff00", 12)
	awaitProblems := func(codes ...string) {
		t.Helper()
		eventually(t, func() (string, bool) {
			var seen []string
			for _, problem := range b.status(t).Problems {
				if problem.Part == "leds" {
					seen = append(seen, problem.Code)
				}
			}
			return fmt.Sprint(seen), slices.Equal(codes, seen)
		})
	}
	b.run(t, write("/run/try-nodes", tryNodes))
	b.override(t, "ExecStartPre=/bin/sh /run/try-nodes")

	// The ReSpeaker Lite has the same vendor.
	b.plug(t, "0019")
	b.configure(t, fmt.Sprintf(arrayConfig, "respeaker-xvf3800"))
	assert.Empty(t, b.run(t, "cat /run/agentd/usb"), "the service may open no other USB device")
	awaitProblems("no_usb")
	assert.Contains(t, b.refuse(t, "agentd doctor"), "lsusb -d 2886:001a")
	assert.Empty(t, b.takeRequests(t))

	b.run(t, unplug)
	b.plug(t, "001a")
	awaitProblems()
	b.run(t, "sleep 5")
	assert.Equal(t, []string{"c0 00 0080 0030 4", dark, "40 00 000e 0014 00", "40 00 000c 0014 05"}, b.takeRequests(t)[:4])
	b.run(t, "test -e /sys/bus/usb/devices/1-1:1.0; test ! -e /sys/bus/usb/devices/1-1:1.0/driver")

	// The microphones' 90° is at LED 8.
	b.run(t, send("listening", true))
	b.awaitRequest(t, ring+`\(51000000\)\{7\}94000000ff00000094000000\(51000000\)\{2\}`)
	b.run(t, send("thinking", true)+send("listening", false))
	b.awaitRequest(t, yellow)
	b.takeRequests(t)
	b.run(t, "sleep 10")
	assert.Empty(t, b.takeRequests(t), "a still picture costs no request")

	b.run(t, unplug)
	awaitProblems("no_usb")
	b.run(t, send("thinking", true))
	b.plug(t, "001a")
	b.awaitRequest(t, yellow)
	b.awaitRequest(t, "40 00 000c 0014 05")
	journal := b.run(t, "journalctl _PID="+b.property(t, "MainPID"))
	assert.Contains(t, journal, "code=no_usb")
	assert.NotContains(t, journal, "code=permission", "udev is given time")

	b.run(t, "systemctl restart agentd")
	assert.Equal(t, "write "+b.run(t, arrayNode), b.run(t, "cat /run/agentd/usb"))
	assert.Contains(t, b.run(t, "agentd doctor || true"), "12 LEDs of a ReSpeaker XVF3800")
	b.run(t, unplug)
	awaitProblems("no_usb")
	b.run(t, "systemctl stop agentd")
	assert.Equal(t, "success", b.property(t, "Result"), "it stops while it awaits the array")
}

// The kernel takes a 32-bit program's ioctl by its own number and struct.
func micArrayOnARMv6(t *testing.T, b *board) {
	const ring = "40 00 0006 001c "
	b.override(t, "ExecStart=\nExecStart=/usr/bin/agentd-armhf run\nSystemCallArchitectures=arm\nRestart=no")
	b.plug(t, "0018")
	b.configure(t, fmt.Sprintf(arrayConfig, "respeaker-usb"))
	require.Equal(t, "/usr/bin/agentd-armhf", b.run(t, "readlink /proc/"+b.property(t, "MainPID")+"/exe"))
	b.awaitRequest(t, "40 00 0022 001c 00")
	assert.Equal(t, []string{ring + strings.Repeat("00000000", 12), "40 00 0020 001c 0a", "40 00 0022 001c 00"}, b.takeRequests(t)[:3])

	b.run(t, send("listening", true))
	b.awaitRequest(t, ring+`\(00005100\)\{2\}000094000000ff0000009400\(00005100\)\{7\}`)
	b.takeRequests(t)
	// The unit's clean-up is `agentd leds off`.
	b.run(t, "systemctl kill -s KILL --kill-who=main agentd")
	b.awaitRequest(t, ring+strings.Repeat("00000000", 12))
	b.run(t, unplug)
}
