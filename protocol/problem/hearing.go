package problem

import "agentd/internal/health"

const runSetup = "sudo agentd setup"

// The problems of a reply that was not heard.
var (
	ReplyUnheard = &health.Problem{Code: "deaf", Message: "no monitor heard the last reply, so its end was a guess", Fix: runSetup}
	CardHeld     = &health.Problem{
		Code:    "deaf",
		Message: "agentd could not hear the last reply, since a program holds the sound card open and does not play through the ALSA device agentd",
		Fix:     runSetup,
	}
	HearsNothing = &health.Problem{
		Code:    "hears_nothing",
		Message: "the {1} monitor has heard nothing for several replies, so weaker evidence ends them",
		Fix:     runSetup + "; or set playback.monitor to the way that the voice app plays",
	}
)

// The problems that doctor finds before any reply.
var (
	WouldNotHear = &health.Problem{Code: "deaf", Message: "{1}", Fix: runSetup}
	NoSource     = &health.Problem{
		Code:    "no_source",
		Message: "no source has ever sent an event, so nothing would light the LEDs",
		Fix:     runSetup + "; if you have run that, start the voice app and talk to it once",
	}
	NoSourceSinceStart = &health.Problem{
		Code:    "no_source",
		Message: "no source has sent an event since the daemon started, and nothing is saved from before that",
		Fix:     "start the voice app and talk to it once",
	}
)
