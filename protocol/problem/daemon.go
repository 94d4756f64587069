package problem

import "agentd/internal/health"

// The problems of a reload.
var (
	BadConfig    = &health.Problem{Code: "bad_config", Message: "kept the old config: {1}", Fix: "mend the file, then reload again"}
	NeedsRestart = &health.Problem{Code: "needs_restart", Message: "a reload cannot change socket or state_dir", Fix: "sudo systemctl restart agentd"}
)
