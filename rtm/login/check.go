package login

import (
	"context"
	"fmt"
	"time"

	"agentd/internal/health"
)

// Check tries everything short of logging in, which would throw a running daemon out:
// the bridge, the library and its symbols, the app id's form, the licence file and the source of tokens.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	if !cfg.LogsIn() {
		return "no login of its own; Agora's lines come over the socket", nil
	}
	version, err := probe(ctx, cfg.Library)
	if err != nil {
		return "", err
	}
	if err := cfg.checkAppID(); err != nil {
		return "", err
	}
	if _, err := cfg.license(); err != nil {
		return "", err
	}
	summary = "RTSA Lite " + version + " loads; "
	if cfg.Channel == "" {
		return summary + "waits for rtm.join", nil
	}
	token, err := cfg.token(ctx, Session{Channel: cfg.Channel, UserID: cfg.UserID})
	if err != nil {
		return "", err
	}
	issued, life, known := tokenLife(token)
	switch left := time.Until(issued.Add(life)); {
	case token == "":
		return summary + "no token is set, which only suits a project without a certificate", nil
	case !known:
		return summary + "a token is at hand", nil
	case left > 0:
		return fmt.Sprintf("%sthe token is good for %s", summary, left.Round(time.Second)), nil
	}
	return "", &health.Problem{
		Code:    "token_expired",
		Message: "the RTM token expired at " + issued.Add(life).UTC().Format(time.RFC3339),
		Fix:     "supply a new token, or correct this device's clock",
	}
}

// probe loads the library, and returns its version.
func probe(ctx context.Context, library string) (version string, err error) {
	p, err := startBridge(ctx, library)
	if err != nil {
		return "", err
	}
	p.stop()
	return p.version, nil
}
