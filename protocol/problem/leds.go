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
		Code: "core_clock", Message: "the core clock changes with load, which garbles WS2812 and SK6812 colours",
		Fix: `printf '\n[all]\n{1}\n' | sudo tee -a {2} && sudo reboot`,
	}
	LEDWriteFailed = &health.Problem{Code: "write_failed", Message: "cannot write to the LEDs: {1}", Fix: "agentd doctor"}
	LEDWriteHung   = &health.Problem{Code: "hung", Message: "a write to the LEDs has not returned", Fix: "look for the cause in `sudo dmesg`"}
)
