package problem

import (
	"runtime"

	"agentd/internal/health"
)

// The fixes that several problems of the RTM login share.
const (
	getRTSA       = "get RTSA Lite 1.10.1 or later for this device from Agora, and set sources.rtm.library to its libagora-rtc-sdk.so"
	replaceBridge = "agentd replaces it; if this goes on, update Agora's library"
	reachAgora    = "check that this device can reach the internet, and that no firewall blocks Agora"
	newRTMToken   = "supply a new RTM token (not an RTC one), made for this app_id and the user id that `agentd status` shows"
)

// The problems of the agentd-rtm process and the library that it loads.
var (
	BridgeMissing = &health.Problem{
		Code:    "bridge_missing",
		Message: "agentd-rtm is neither beside agentd nor on PATH",
		Fix:     "install it from the same package as agentd, or run make install",
	}
	BridgeFailed = &health.Problem{
		Code:    "bridge_failed",
		Message: "cannot start agentd-rtm: {1}",
		Fix:     "install it and agentd from one package, which matches `dpkg --print-architecture`",
	}
	BridgeCrashed   = &health.Problem{Code: "bridge_crashed", Message: "agentd-rtm ended unexpectedly ({1})", Fix: replaceBridge}
	BridgeFrozen    = &health.Problem{Code: "bridge_frozen", Message: "agentd-rtm stopped answering", Fix: replaceBridge}
	LibraryMissing  = &health.Problem{Code: "library_missing", Message: "{1} does not exist", Fix: getRTSA}
	LibraryTooOld   = &health.Problem{Code: "library_too_old", Message: "{1} is too old, or is not RTSA Lite: it has no {2}", Fix: getRTSA}
	LibraryUnusable = &health.Problem{
		Code:    "library_unusable",
		Message: "cannot load {1}: {2}",
		Fix:     "use the shared (.so) glibc build for " + runtime.GOARCH + ", outside /home and readable by agentd; `ldd {1}` shows what it lacks",
	}
)

// The problems of the RTM login. Where Agora refused something, the first detail is its error code.
// They name neither the user id nor the channel, which an app may have made of a person's name.
var (
	RTMUnreachable  = &health.Problem{Code: "unreachable", Message: "cannot log in to Agora ({1})", Fix: reachAgora}
	RTMDisconnected = &health.Problem{Code: "disconnected", Message: "the connection to Agora was lost", Fix: reachAgora}
	RTMInitFailed   = &health.Problem{
		Code:    "init_failed",
		Message: "Agora's library would not start ({1})",
		Fix:     "check sources.rtm.app_id and sources.rtm.license_file",
	}
	RTMCallFailed = &health.Problem{
		Code:    "call_failed",
		Message: "the {2} call of Agora's library failed ({1})",
		Fix:     "agentd tries again; if this goes on, look the code up under agora_err_code_e in the library's agora_rtc_api.h",
	}
	RTMBadAppID = &health.Problem{
		Code:    "bad_app_id",
		Message: "sources.rtm.app_id is not an App ID ({1})",
		Fix:     "copy the project's App ID from the Agora console into sources.rtm.app_id",
	}
	RTMBadLicense = &health.Problem{
		Code:    "bad_license",
		Message: "the licence in sources.rtm.license_file cannot be used ({1})",
		Fix:     "put this device's own, active RTSA licence, and nothing else, in a file that agentd can read",
	}
	RTMBadUserID = &health.Problem{
		Code:    "bad_user_id",
		Message: "Agora refused the user id ({1})",
		Fix:     "use only letters, digits, - and _ in sources.rtm.user_id",
	}
	RTMUserIDInUse = &health.Problem{
		Code:    "user_id_in_use",
		Message: "the user id is in use: another client logged in with it, so agentd stays out for some minutes",
		Fix:     "give this device a sources.rtm.user_id, and a token, that no app or other device uses",
	}
	RTMLoginRejected = &health.Problem{
		Code:    "login_rejected",
		Message: "Agora rejected the login ({1})",
		Fix:     "enable Signaling for the project in the Agora console",
	}
	RTMSubscribeFailed = &health.Problem{
		Code:    "subscribe_failed",
		Message: "cannot subscribe to the channel ({1})",
		Fix:     "use the name of the agent's RTC channel",
	}
)

// The problems of the RTM token.
var (
	RTMNoTokenInFile = &health.Problem{
		Code:    "no_token",
		Message: "no token from sources.rtm.token_file: {1}",
		Fix:     "put the RTM token, and nothing else, in a file that agentd can read, and give that file's name as token_file",
	}
	RTMNoTokenAtURL = &health.Problem{
		Code:    "no_token",
		Message: "no token from sources.rtm.token_url: {1}",
		Fix:     `have it answer a GET with the token, bare or as {"token":"…"}`,
	}
	RTMBadToken     = &health.Problem{Code: "bad_token", Message: "Agora refused the token, or wants one ({1})", Fix: newRTMToken}
	RTMTokenExpired = &health.Problem{Code: "token_expired", Message: "the RTM token has expired ({1})", Fix: newRTMToken}

	RTMTokenExpiring = &health.Problem{
		Code:    "token_expiring",
		Message: "the RTM token is about to expire, and there is no newer one",
		Fix:     "put a new token in sources.rtm.token_file, send one with rtm.join, or set sources.rtm.token_url",
	}
)
