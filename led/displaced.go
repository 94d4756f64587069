package led

import "slices"

// ForeignKeys lists the keys that only other drivers' LEDs need. Without a driver, that is every key of the wiring.
func (d Driver) ForeignKeys() (keys []string) {
	for _, key := range new(Config).driverKeys() {
		if !slices.Contains(d.spec().keys, key.name) {
			keys = append(keys, key.name)
		}
	}
	return keys
}
