// Package wake tells a goroutine that there is something to look at.
package wake

// Signal never blocks. Give the channel room for one, so that signals merge and none is lost.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
