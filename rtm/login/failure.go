package login

import (
	"fmt"

	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/rtm/bridge"
)

// describe gives Agora's code, and the library's own text for it if there is one.
func describe(why bridge.Payload) string {
	code := fmt.Sprintf("Agora's code %d", why.Code)
	if why.Text == "" {
		return code
	}
	return code + ": " + protocol.Clip(why.Text, maxError)
}

// explain returns the problem that ended a login.
func explain(why bridge.Payload) error {
	cause, code := describe(why), why.Code
	if code <= -bridge.FirstSharedCode {
		code = -code
	}
	switch {
	case why.Step == bridge.KickedOut:
		return problem.RTMUserIDInUse
	case why.Step == bridge.License:
		return problem.RTMBadLicense.With(cause)
	case code == bridge.CodeBadAppID:
		return problem.RTMBadAppID.With(cause)
	case why.Step == bridge.Init:
		return problem.RTMInitFailed.With(cause)
	case code == bridge.CodeTokenExpired:
		return problem.RTMTokenExpired.With(cause)
	case bridge.BlamesToken(code):
		return problem.RTMBadToken.With(cause)
	case why.Code < 0:
		return problem.RTMCallFailed.With(cause, string(why.Step))
	case why.Step == bridge.Subscribe:
		return problem.RTMSubscribeFailed.With(cause)
	case code == bridge.CodeBadUserID:
		return problem.RTMBadUserID.With(cause)
	case code == bridge.CodeRejected:
		return problem.RTMLoginRejected.With(cause)
	}
	return problem.RTMUnreachable.With(cause)
}
