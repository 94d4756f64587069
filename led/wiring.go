package led

// WiringKeys lists the keys of the leds section that say which LEDs there are, and how they are wired.
func WiringKeys() []string {
	keys := []string{"board", "driver"}
	for _, key := range new(Config).driverKeys() {
		keys = append(keys, key.name)
	}
	return keys
}
