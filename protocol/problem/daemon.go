package problem

import "agentd/internal/health"

// The problems of a reload.
var (
	// A config's error may quote a line's value, so it is not published.
	BadConfig = &health.Problem{
		Code: "bad_config", Message: "kept the old config: {1}", Fix: "mend the file, then reload again",
		Public: "kept the old config, since the new one has a fault; `agentd status` on the device names it",
	}
	NeedsRestart = &health.Problem{Code: "needs_restart", Message: "a reload cannot change socket or state_dir", Fix: "sudo systemctl restart agentd"}
)

// NoDeviceID keeps MQTT from connecting, and stops nothing else.
var NoDeviceID = &health.Problem{
	Code: "no_device_id", Message: "device.id_from gives no id: {1}",
	Fix: "name a file that holds this device's own id and that agentd's user can read, or set device.id",
}
