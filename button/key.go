package button

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"agentd/internal/setting"
)

// Key is a key or a switch of an input device: its name in linux/input-event-codes.h, or a key's number.
type Key string

// code is what the kernel's events call a key.
type code struct {
	// kind is EV_KEY or EV_SW.
	kind, number uint16
}

// lastKey is the kernel's KEY_MAX.
const lastKey = 0x2ff

// keyCodes has every switch, and the keys that devices' buttons commonly send.
var keyCodes = func() map[Key]code {
	codes := map[Key]code{}
	// The names of one call have consecutive numbers.
	add := func(kind uint16, prefix string, first uint16, names string) {
		for i, name := range strings.Fields(names) {
			codes[Key(prefix+name)] = code{kind, first + uint16(i)}
		}
	}
	for first, names := range map[uint16]string{
		1: "ESC", 28: "ENTER", 57: "SPACE", 59: "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10", 87: "F11 F12", 102: "HOME UP", 105: "LEFT RIGHT", 108: "DOWN",
		113: "MUTE VOLUMEDOWN VOLUMEUP POWER", 139: "MENU", 143: "WAKEUP", 148: "PROG1 PROG2", 163: "NEXTSONG PLAYPAUSE PREVIOUSSONG",
		167: "RECORD", 169: "PHONE", 202: "PROG3 PROG4", 217: "SEARCH", 248: "MICMUTE", 0x160: "OK SELECT", 0x246: "VOICECOMMAND ASSISTANT",
	} {
		add(unix.EV_KEY, "KEY_", first, names)
	}
	add(unix.EV_KEY, "BTN_", 0x100, "0 1 2 3 4 5 6 7 8 9")
	add(unix.EV_SW, "SW_", 0, `LID TABLET_MODE HEADPHONE_INSERT RFKILL_ALL MICROPHONE_INSERT DOCK LINEOUT_INSERT JACK_PHYSICAL_INSERT
		VIDEOOUT_INSERT CAMERA_LENS_COVER KEYPAD_SLIDE FRONT_PROXIMITY ROTATE_LOCK LINEIN_INSERT MUTE_DEVICE PEN_INSERTED MACHINE_COVER`)
	return codes
}()

// normalize rewrites volumeup, 115 and 0x73 as KEY_VOLUMEUP.
func (k *Key) normalize() error {
	text := strings.ToUpper(strings.TrimSpace(string(*k)))
	if text == "" {
		*k = ""
		return nil
	}
	digits, isHex := strings.CutPrefix(text, "0X")
	base := 10
	if isHex {
		base = 16
	}
	number, err := strconv.ParseUint(digits, base, 16)
	for name, known := range keyCodes {
		if name == Key(text) || name == Key("KEY_"+text) || err == nil && known == (code{unix.EV_KEY, uint16(number)}) {
			*k = name
			return nil
		}
	}
	if err != nil || number < 1 || number > lastKey {
		return setting.Errorf("key", "%.40q is not a known key; write a name such as KEY_VOLUMEUP or SW_MUTE_DEVICE, or the key's code that `evtest` prints", string(*k))
	}
	*k = Key(strconv.FormatUint(number, 10))
	return nil
}

// code takes a normalized Key.
func (k Key) code() code {
	if known, named := keyCodes[k]; named {
		return known
	}
	number, _ := strconv.ParseUint(string(k), 10, 16)
	return code{unix.EV_KEY, uint16(number)}
}
