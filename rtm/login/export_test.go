package login

import (
	"time"

	"golang.org/x/time/rate"

	"agentd/internal/retry"
)

// RetryQuickly shortens the wait after a failure, though not after a kick-out, and lifts the limit on logins.
func (c *Client) RetryQuickly() {
	c.policy = retry.Policy{Min: 10 * time.Millisecond, Max: 50 * time.Millisecond}
	c.logins.SetLimit(rate.Inf)
	c.probes.SetLimit(rate.Inf)
}

// LimitLogins allows a burst of logins, and then one for each interval.
func (c *Client) LimitLogins(interval time.Duration) {
	c.logins = rate.NewLimiter(rate.Every(interval), loginBurst)
}

// PingQuickly makes a frozen bridge show sooner.
func (c *Client) PingQuickly() {
	c.timeouts.pingAfter, c.timeouts.pongWithin = 20*time.Millisecond, 2*time.Second
}

// GiveUpQuickly shortens the wait for a subscription.
func (c *Client) GiveUpQuickly() { c.timeouts.subscribe = 2 * time.Second }

// RenewalTimes says how long after now a token is renewed, with the agent quiet and with it busy throughout.
func RenewalTimes(now time.Time, token string) (quiet, busy time.Duration) {
	r := newRenewal(now, token)
	return r.due(false, time.Time{}).Sub(now), r.due(true, now).Sub(now)
}
