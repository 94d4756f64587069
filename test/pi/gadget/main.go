// Gadget plays the control side of both ReSpeaker USB arrays, through FunctionFS.
//
// Usage: gadget EP0
//
// It prints each request as bmRequestType, bRequest, wValue and wIndex, and then the data that was written or the
// length that was read. It has firmware 2.0.10, and always hears a talker at 90°.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// From Linux's include/uapi/linux/usb/functionfs.h.
const (
	stringsMagic, descriptorsMagic = 2, 3
	fullSpeed, highSpeed           = 1, 2
	// allRecipients lets through the requests that are addressed to the device.
	allRecipients = 64
	setupEvent    = 4
)

// event is struct usb_functionfs_event.
type event struct {
	RequestType, Request uint8
	Value, Index, Length uint16
	Type                 uint8
	_                    [3]uint8
}

// replies go by wValue and wIndex.
var replies = map[[2]uint16][]byte{
	{0x80, 48}: {0, 2, 0, 10},
	{0x92, 20}: {0, 90, 0, 1, 0},
	{0xe0, 19}: {1, 0, 0, 0, 0, 0, 0, 0},
	{0xc0, 21}: {90, 0, 0, 0, 0, 0, 0, 0},
}

func main() {
	// An os.File would not block, and would skip the empty read that refuses a request.
	ep0, err := unix.Open(os.Args[1], unix.O_RDWR, 0)
	if err == nil {
		err = serve(ep0)
	}
	log.Fatal(err)
}

func words(values ...uint32) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}

func serve(ep0 int) error {
	vendorInterface := []byte{9, 4, 0, 0, 0, 0xff, 0xff, 0xff, 0}
	descriptors := slices.Concat(words(descriptorsMagic, 5*4+2*9, fullSpeed|highSpeed|allRecipients, 1, 1), vendorInterface, vendorInterface)
	for _, data := range [][]byte{descriptors, words(stringsMagic, 4*4, 0, 0)} {
		if _, err := unix.Write(ep0, data); err != nil {
			return err
		}
	}
	for {
		var e event
		raw := make([]byte, binary.Size(e))
		if _, err := unix.Read(ep0, raw); err != nil {
			log.Print(err) // A request that an unplug cut short ends so.
			continue
		}
		if _, err := binary.Decode(raw, binary.LittleEndian, &e); err != nil {
			return err
		}
		if e.Type == setupEvent {
			answer(ep0, e)
		}
	}
}

func answer(ep0 int, e event) {
	header := fmt.Sprintf("%02x %02x %04x %04x", e.RequestType, e.Request, e.Value, e.Index)
	reply, known := replies[[2]uint16{e.Value, e.Index}]
	var err error
	switch {
	case e.RequestType&0x80 == 0:
		data := make([]byte, e.Length)
		if _, err = unix.Read(ep0, data); err == nil {
			fmt.Printf("%s %x\n", header, data)
		}
	case known:
		fmt.Println(header, e.Length)
		_, err = unix.Write(ep0, reply)
	default:
		fmt.Println(header, "refused")
		_, err = unix.Read(ep0, nil)
	}
	if err != nil {
		log.Print(header, ": ", err)
	}
}
