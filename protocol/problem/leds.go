package problem

import "agentd/internal/health"

// The problems of the LEDs.
var (
	NoLEDs      = &health.Problem{Code: "no_leds", Message: "no LEDs are configured", Fix: "set leds.board or leds.driver in the config file"}
	NoKernelLED = &health.Problem{Code: "no_led", Message: "the kernel has no LED named {1}", Fix: "set leds.names to what `ls /sys/class/leds` prints"}
	NoFrameFile = &health.Problem{
		Code: "no_file", Message: "cannot write frames to {1}: {2}",
		Fix: "set leds.path to a file in a folder that agentd may write to, such as /run/agentd",
	}
	NoSPI     = &health.Problem{Code: "no_spi", Message: "{1} does not exist, so SPI is not enabled", Fix: "sudo raspi-config nonint do_spi 0 && sudo reboot"}
	WrongSPI  = &health.Problem{Code: "no_spi", Message: "{1} does not exist", Fix: "set leds.spi to {2} if the LEDs are on that bus, or enable theirs in config.txt"}
	CoreClock = &health.Problem{
		Code: "core_clock", Message: "the core clock changes with load, which can turn a WS2812 or SK6812 strip full white, so nothing is written",
		Fix: `printf '\n[all]\n{1}\n' | sudo tee -a {2} && sudo reboot`,
	}
	CoreClockReboot = &health.Problem{
		Code: "core_clock", Message: "{1} has changed since the boot, so the core clock may not be fixed yet, and nothing is written to the strip",
		Fix: "sudo reboot",
	}
	CoreClockUnknown = &health.Problem{
		Code: "core_clock", Message: "cannot tell whether the core clock is fixed, so nothing is written to the strip: {1}",
		Fix: "mount the boot partition at /boot/firmware so that every user may read it (in a container: -v /boot/firmware:/boot/firmware:ro)",
	}
	SPITiming = &health.Problem{
		Code: "spi_timing", Message: "{1} {2}, so it cannot keep the timing of a WS2812 or SK6812, and nothing is written",
		Fix: "wire the strip to a hardware SPI bus (on a Pi, GPIO10 with dtparam=spi=on and leds.spi: /dev/spidev0.0), or use an APA102 strip",
	}
	SPITransfer = &health.Problem{
		Code: "spi_timing", Message: "a frame has {1} bytes and an SPI transfer only {2}, so nothing is written to the strip",
		Fix: "set spidev.bufsiz=4096 on the kernel's command line (cmdline.txt on a Pi), and reboot",
	}
	NoMulticolor = &health.Problem{
		Code: "no_led", Message: "the kernel's LED {1} is not a multicolour LED with red, green and blue",
		Fix: "set leds.names.led to one that `grep blue /sys/class/leds/*/multi_index` prints, or use the driver sysfs",
	}
	NoPIO = &health.Problem{
		Code: "no_pio", Message: "{1} is not a device of the kernel's ws2812-pio driver, which needs a Pi 5 and an overlay",
		Fix: `with the strip on GPIO4: printf '\n[all]\ndtoverlay=ws2812-pio,gpio=4,num_leds={2}\n' | sudo tee -a /boot/firmware/config.txt && sudo reboot`,
	}
	PIOCount = &health.Problem{
		Code: "pio_count", Message: "leds.count is {1}, and the ws2812-pio overlay has {2} LEDs",
		Fix: "set leds.count to {2}, or put num_leds={1} on the overlay's line in config.txt and reboot",
	}
	NoI2C   = &health.Problem{Code: "no_i2c", Message: "{1} does not exist, so I2C is not enabled", Fix: "sudo raspi-config nonint do_i2c 0 && sudo reboot"}
	NoSJ201 = &health.Problem{
		Code: "no_ring", Message: "no SJ201 ring answers on {1}: {2}",
		Fix: "look for 04 in `sudo i2cdetect -a -y 1`; revision 10 has no I2C ring, so there set leds.driver: none, which keeps the buttons",
	}
	WLEDName = &health.Problem{
		Code: "no_wled", Message: "cannot find the address of {1}: {2}",
		Fix: "switch WLED on, and set leds.host to the name or address on its Wi-Fi settings page; a name that ends in .local needs avahi-daemon",
	}
	WLEDUnreachable = &health.Problem{
		Code: "no_wled", Message: "cannot reach WLED at {1}: {2}",
		Fix: "switch WLED on, and check leds.host against its address and the UDP port on its Sync Interfaces page",
	}
	LEDWriteFailed = &health.Problem{Code: "write_failed", Message: "cannot write to the LEDs: {1}", Fix: "agentd doctor"}
	LEDWriteHung   = &health.Problem{Code: "hung", Message: "a write to the LEDs has not returned", Fix: "look for the cause in `sudo dmesg`"}
)
