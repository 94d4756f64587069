package problem

import "agentd/internal/health"

const fixStateDir = "let agentd's user write to {2}, or set state_dir to a folder where it can"

// The problems of the file that keeps the light's settings.
var (
	LightUnreadable = &health.Problem{Code: "unreadable", Message: "the light's settings cannot be read: {1}", Fix: fixStateDir}
	LightUnwritable = &health.Problem{Code: "unwritable", Message: "the light's settings cannot be saved: {1}", Fix: fixStateDir}
	LightDamaged    = &health.Problem{
		Code: "damaged", Message: "{1}, so it was set aside as {2} and the light has its defaults", Fix: "set the light again",
	}
)
