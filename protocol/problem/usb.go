package problem

import "agentd/internal/health"

// The problems of USB microphone arrays.
var (
	NoArray = &health.Problem{
		Code: "no_usb", Message: "no {1} is plugged in",
		Fix: "plug it in with a data cable, so that `lsusb -d {2}` lists it; it needs the maker's USB firmware",
	}
	OtherArray  = &health.Problem{Code: "no_usb", Message: "no {1} is plugged in, but a {2} is", Fix: "set leds.board to {3}"}
	NoArrayNode = &health.Problem{
		Code: "no_usb", Message: "the {1} is plugged in, but {2} does not exist",
		Fix: "in a container, add -v /dev/bus/usb:/dev/bus/usb --device-cgroup-rule 'c 189:* w'",
	}
	ArraySandboxed = &health.Problem{
		Code: "permission", Message: "the sandbox keeps agentd from {1}",
		Fix: "add DeviceAllow=char-189 w to the service; in a container, add --device-cgroup-rule 'c 189:* w'",
	}
	ArraySilent = &health.Problem{
		Code: "usb_no_answer", Message: "the {1} does not answer: {2}",
		Fix: "unplug it and plug it in again, and stop any other program that controls it",
	}
	OldFirmware = &health.Problem{
		Code: "old_firmware", Message: "the {1} has firmware {2}, with which the whole ring shows one colour and cannot point at the talker",
		Fix: "install USB firmware 2.0.10 or later with dfu-util, as https://github.com/respeaker/reSpeaker_XVF3800_USB_4MIC_ARRAY describes",
	}
)
