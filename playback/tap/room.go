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

// room tells steady quiet, such as silence or comfort noise, from sound.
type room struct {
	floor float32
	// quietFrames is how many frames have passed since the last sound.
	quietFrames int
}

func (r *room) hear(peaks []float32) {
	for _, peak := range peaks {
		if r.floor == 0 {
			r.floor = peak
		}
		r.floor = max(min(r.floor*floorRise, peak), lowestFloor)
		if peak > min(aboveFloor*r.floor, alwaysLoud) {
			r.quietFrames = 0
		} else {
			r.quietFrames = min(r.quietFrames+1, 2*maxFrames)
		}
	}
}
