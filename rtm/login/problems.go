package login

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"agentd/internal/health"
	"agentd/protocol"
	"agentd/rtm/bridge"
)

const (
	codeUserIDInUse = "user_id_in_use"

	getLibrary   = "get RTSA Lite 1.10.1 or later for this device from Agora, and set sources.rtm.library to its libagora-rtc-sdk.so"
	copyAppID    = "copy the project's App ID from the Agora console into sources.rtm.app_id"
	checkNetwork = "check that this device can reach the internet, and that no firewall blocks Agora"
)

var (
	errFrozen = &health.Problem{
		Code:    "bridge_frozen",
		Message: bridge.Program + " stopped answering",
		Fix:     "agentd replaces it; if this goes on, update Agora's library",
	}
	errUnreachable  = &health.Problem{Code: "unreachable", Message: "Agora did not answer the login in time", Fix: checkNetwork}
	errDisconnected = &health.Problem{Code: "disconnected", Message: "the connection to Agora was lost", Fix: checkNetwork}
	errExpiring     = &health.Problem{
		Code:    "token_expiring",
		Message: "the RTM token is about to expire, and there is no newer one",
		Fix:     "put a new token in sources.rtm.token_file, send one with rtm.join, or set sources.rtm.token_url",
	}
)

// loadProblem explains why the bridge could not use the library.
func loadProblem(library string, why bridge.Payload) *health.Problem {
	text := protocol.Clip(why.Text, maxError)
	_, err := os.Stat(library)
	switch {
	case why.Step == bridge.Symbol:
		return &health.Problem{Code: "library_too_old", Message: library + " is too old, or is not RTSA Lite: it has no " + text, Fix: getLibrary}
	case why.Step != bridge.Load:
		return &health.Problem{Code: "bridge_failed", Message: bridge.Program + " gave an answer that agentd does not know", Fix: "install both from the same package"}
	case errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(text, library):
		return &health.Problem{Code: "library_missing", Message: library + " does not exist", Fix: getLibrary}
	}
	return &health.Problem{
		Code:    "library_unusable",
		Message: "cannot load " + library + ": " + text,
		Fix:     "use the shared (.so) glibc build for " + runtime.GOARCH + ", outside /home and readable by agentd; `ldd " + library + "` shows what it lacks",
	}
}

// loginProblem explains why a login ended.
func loginProblem(session Session, why bridge.Payload) *health.Problem {
	problem := func(code, message, fix string) *health.Problem {
		return &health.Problem{Code: code, Message: fmt.Sprintf("%s (Agora's code %d)", message, why.Code), Fix: fix}
	}
	newToken := fmt.Sprintf("supply a new RTM token (not an RTC one), made for this app_id and the user id %q", session.UserID)
	switch {
	case why.Step == bridge.KickedOut:
		return &health.Problem{
			Code:    codeUserIDInUse,
			Message: fmt.Sprintf("the user id %q is in use: another client logged in with it, so agentd stays out for some minutes", session.UserID),
			Fix:     "give this device a sources.rtm.user_id, and a token, that no app or other device uses",
		}
	case why.Step == bridge.License:
		return problem("bad_license", "Agora refused the device's licence", "put this device's own, active RTSA licence in sources.rtm.license_file")
	case why.Code == bridge.CodeBadAppID:
		return problem("bad_app_id", "Agora refused the app id", copyAppID)
	case why.Step == bridge.Init:
		return problem("init_failed", "Agora's library would not start", "check sources.rtm.app_id and sources.rtm.license_file")
	case why.Code == bridge.CodeTokenExpired:
		return problem("token_expired", "the RTM token has expired", newToken)
	case bridge.BlamesToken(why.Code):
		return problem("bad_token", "Agora refused the token, or wants one", newToken)
	case why.Step == bridge.Subscribe:
		return problem("subscribe_failed", fmt.Sprintf("cannot subscribe to the channel %q", session.Channel), "use the name of the agent's RTC channel")
	case why.Code == bridge.CodeBadUserID:
		return problem("bad_user_id", fmt.Sprintf("Agora refused the user id %q", session.UserID), "use only letters, digits, - and _ in sources.rtm.user_id")
	case why.Code == bridge.CodeRejected:
		return problem("login_rejected", "Agora rejected the login", "enable Signaling for the project in the Agora console")
	}
	return problem(errUnreachable.Code, "cannot log in to Agora", checkNetwork)
}
