package login

import (
	"context"
	"fmt"
	"time"

	"agentd/protocol/problem"
)

// Check tries everything short of logging in, which would throw a running daemon out:
// the bridge, the library and its symbols, the app id's form, the licence file and the source of tokens.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	if !cfg.LogsIn() {
		return "no login of its own; Agora's lines come over the socket", nil
	}
	version, err := libraryVersion(ctx, cfg.Library)
	if err != nil {
		return "", err
	}
	join, err := cfg.joinRequest(ctx, Session{Channel: cfg.Channel, UserID: cfg.UserID})
	if err != nil {
		return "", err
	}
	summary = "RTSA Lite " + version + " loads; "
	expires, _, known := tokenLife(join.Token)
	switch left := time.Until(expires); {
	case cfg.Channel == "":
		return summary + "waits for rtm.join", nil
	case join.Token == "":
		return summary + "no token is set, which only suits a project without a certificate", nil
	case !known:
		return summary + "a token is at hand", nil
	case left > 0:
		return fmt.Sprintf("%sthe token is good for %s", summary, left.Round(time.Second)), nil
	}
	return "", problem.RTMTokenExpired.With("at " + expires.UTC().Format(time.RFC3339) + ", if this device's clock is right")
}
