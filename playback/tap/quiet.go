package tap

// These only decide how soon a level is sent. Every level reaches the detector, which judges for itself.
const (
	idleAfterFrames = 500
	// lowestFloor is -80 dBFS.
	lowestFloor = 1e-4
	// floorRise lets the floor climb about 1.7 dB a second.
	floorRise = 1.002
	// A frame is sound when it is 12 dB above the floor, or above -30 dBFS.
	aboveFloor = 4
	alwaysLoud = 0.03
)

// quietCounter tells steady quiet, such as silence or comfort noise, from sound.
type quietCounter struct {
	floor float32
	// frames is how many frames have passed since the last sound.
	frames int
}

func (c *quietCounter) add(peaks []float32) {
	for _, peak := range peaks {
		if c.floor == 0 {
			c.floor = peak
		}
		c.floor = max(min(c.floor*floorRise, peak), lowestFloor)
		if peak > min(aboveFloor*c.floor, alwaysLoud) {
			c.frames = 0
		} else {
			c.frames = min(c.frames+1, 2*maxFrames)
		}
	}
}
