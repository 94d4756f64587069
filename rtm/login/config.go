package login

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"agentd/internal/setting"
	"agentd/protocol/problem"
	"agentd/rtm/bridge"
	"agentd/source"
)

// Config is the sources.rtm section. With only AgentID, it filters socket lines and makes no login.
type Config struct {
	// Library is the user's own libagora-rtc-sdk.so.
	Library string `yaml:"library"`
	AppID   string `yaml:"app_id"`
	// UserID and Channel may be left for rtm.join to give.
	UserID  string `yaml:"user_id"`
	Channel string `yaml:"channel"`
	// At most one of TokenFile and TokenURL is set. The URL may hold {user_id} and {channel}.
	TokenFile string `yaml:"token_file"`
	TokenURL  string `yaml:"token_url"`
	// LicenseFile holds the device's RTSA licence, for projects that need one.
	LicenseFile string `yaml:"license_file"`
	AgentID     string `yaml:"agent_id"`
}

// LogsIn reports whether agentd makes an RTM login of its own.
func (c Config) LogsIn() bool { return c.Library != "" }

// Validate checks the section without touching files or the network.
func (c *Config) Validate() error {
	if err := (Session{Channel: c.Channel, UserID: c.UserID, AgentID: c.AgentID}).checkNames(); err != nil {
		return err
	}
	if *c == (Config{AgentID: c.AgentID}) {
		return nil
	}
	switch {
	case c.Library == "":
		return setting.Errorf("library", "missing; give the path of libagora-rtc-sdk.so from Agora's RTSA Lite SDK, 1.10.1 or later")
	case c.AppID == "":
		return setting.Errorf("app_id", "missing; copy the project's App ID from the Agora console")
	case len(c.AppID) > source.MaxName || strings.ContainsFunc(c.AppID, unicode.IsControl):
		return setting.Errorf("app_id", "not an App ID; copy its 32 characters from the Agora console")
	case c.Channel != "" && c.UserID == "":
		return setting.Errorf("user_id", "missing; choose an id that neither the voice app nor another device uses, such as kitchen-leds")
	case c.TokenFile != "" && c.TokenURL != "":
		return setting.Errorf("token_url", "token_file is set too; keep one of them")
	case c.TokenURL != "" && !isWebAddress(c.TokenURL):
		return setting.Errorf("token_url", "not a web address; write it like https://example.com/rtm-token?user={user_id}")
	}
	return nil
}

// Describe says what a valid Config does, without its App ID, token or licence.
func (c *Config) Describe() string {
	const later = "the one that rtm.join gives"
	text := "reads Agora's messages from the socket"
	if c.LogsIn() {
		text = fmt.Sprintf("logs in to Agora, user %s, channel %s", cmp.Or(c.UserID, later), cmp.Or(c.Channel, later))
	}
	switch {
	case c.TokenFile != "":
		text += ", a token from a file"
	case c.TokenURL != "":
		text += ", a token from a URL"
	}
	if c.AgentID != "" {
		text += ", only from the agent " + c.AgentID
	}
	return text
}

// joinRequest gathers what a login needs. Without a channel it leaves out the token, which may depend on one.
func (c Config) joinRequest(ctx context.Context, session Session) (join bridge.Request, err error) {
	// A placeholder fails here and not in Validate, so that an unfinished section does not stop the daemon.
	if !printable(c.AppID) {
		return join, problem.RTMBadAppID.With("it looks like a placeholder")
	}
	join = bridge.Request{Request: bridge.Join, AppID: c.AppID, UserID: session.UserID, Channel: session.Channel}
	if join.License, err = readLicense(c.LicenseFile); err != nil {
		return join, problem.RTMBadLicense.With(err.Error())
	}
	if session.Channel != "" {
		join.Token, err = readToken(ctx, c, session)
	}
	return join, err
}

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

// Session is one login and subscription. UserID and AgentID default to the config's,
// and without a Token the config's token file or URL is used.
type Session struct {
	Channel string
	UserID  string
	Token   string
	AgentID string
}

// Agora's limits on names, in bytes.
const (
	maxChannel = 64
	maxUserID  = 63
)

// maxError is the most of an outside error that is shown, in bytes.
const maxError = 512

func (s Session) checkNames() error {
	switch {
	case len(s.Channel) > maxChannel || !printable(s.Channel):
		return setting.Errorf("channel", "not a channel name; use the agent's RTC channel, at most %d ASCII characters", maxChannel)
	case len(s.UserID) > maxUserID || !printable(s.UserID):
		return setting.Errorf("user_id", "not an RTM user id; use at most %d ASCII characters", maxUserID)
	case len(s.AgentID) > source.MaxName || !printable(s.AgentID):
		return setting.Errorf("agent_id", "not an RTM user id; use the agent_rtc_uid that the agent was started with")
	case s.UserID != "" && s.UserID == s.AgentID:
		return setting.Errorf("user_id", "the same as agent_id, so logging in would throw the agent out; choose another")
	}
	return nil
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
