package systemd_test

import (
	"fmt"

	"agentd/systemd"
)

func Example() {
	listener, err := systemd.Listener()
	if listener == nil && err == nil {
		fmt.Println("not socket-activated: open the socket here")
	}
	systemd.Ready()
	defer systemd.Stopping()

	// In the loop, every systemd.WatchdogInterval():
	systemd.FeedWatchdog()
	// Output: not socket-activated: open the socket here
}
