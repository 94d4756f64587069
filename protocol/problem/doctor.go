package problem

import "agentd/internal/health"

// The problems that doctor finds with the config and the daemon. Their commands depend on whose service it is.
var (
	InvalidConfig = &health.Problem{Code: "bad_config", Message: "{1}", Fix: "mend the file until `agentd check --config {2}` passes, then: {3}"}
	NotReloaded   = &health.Problem{Code: "not_reloaded", Message: "the daemon is not running what is now in {1}", Fix: "{2}"}
	OtherVersion  = &health.Problem{Code: "other_version", Message: "the daemon is {1}, and this program is {2}", Fix: "{3}"}
	DaemonSilent  = &health.Problem{Code: "no_answer", Message: "{1} takes connections, but no daemon answers there", Fix: "{2}; {3}"}
	DaemonStopped = &health.Problem{Code: "not_running", Message: "not running ({1})", Fix: "{2}"}
	SocketDenied  = &health.Problem{
		Code:    "socket_denied",
		Message: "this user may not use {1}",
		Fix:     "sudo adduser $USER agentd, and log in again; or: sudo agentd doctor",
	}
)
