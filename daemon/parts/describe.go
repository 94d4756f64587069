package parts

import "cmp"

// Describe says what a valid Config means, in a line for the device and one for each part. It does no I/O, and shows no secret.
func Describe(c Config) []string {
	lines := []string{"device: " + c.Device.describe()}
	for _, part := range Table {
		if part.Describe != nil {
			lines = append(lines, part.Name+": "+cmp.Or(part.Describe(c), "off"))
		}
	}
	return lines
}
