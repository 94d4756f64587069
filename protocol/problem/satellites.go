package problem

import "agentd/internal/health"

// ListeningStuck is either satellite's, when Home Assistant never ends its listening.
var ListeningStuck = &health.Problem{
	Code:    "listening_stuck",
	Message: "the satellite has listened for longer than Home Assistant allows, and its microphone may still be open",
	Fix:     "mute and unmute the satellite, and check the pipeline's speech-to-text in Home Assistant",
}

// The problems of the listener for wyoming-satellite. The first detail is its address.
var (
	WyomingCannotListen = &health.Problem{
		Code:    "cannot_listen",
		Message: "cannot listen on {1}: {2}",
		Fix:     "set sources.wyoming.listen, and the satellite's --event-uri, to tcp://127.0.0.1:10500",
	}
	WyomingAddressInUse = &health.Problem{
		Code:    "address_in_use",
		Message: "{1} is taken, often by the satellite's own LED service",
		Fix:     "find its owner with `sudo ss -ltxp` and stop it, or choose another sources.wyoming.listen",
	}
)

// The problems of the connection to linux-voice-assistant. The first detail is its URL.
var (
	LVAUnreachable = &health.Problem{
		Code:    "unreachable",
		Message: "no link to linux-voice-assistant at {1}: {2}",
		Fix:     "start linux-voice-assistant 1.1.13 or later, without --disable-peripheral-api",
	}
	LVAWrongServer = &health.Problem{
		Code:    "wrong_server",
		Message: "what answers at {1} is not linux-voice-assistant's peripheral API: {2}",
		Fix:     "give sources.lva.url the assistant's --peripheral-port, which is 6055 unless set",
	}
	LVANoHomeAssistant = &health.Problem{
		Code:    "no_home_assistant",
		Message: "linux-voice-assistant answers at {1}, but Home Assistant is not connected to it",
		Fix:     "add it in Home Assistant under Settings, Devices & services, ESPHome",
	}
)
