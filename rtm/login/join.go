package login

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"agentd/internal/setting"
)

// complete fills in from the config what a join left out, and checks the result.
// Any member of the socket's group can ask for a join, so it is trusted less than the config.
func (c Config) complete(asked Session) (Session, error) {
	session := Session{
		Channel: strings.Clone(cmp.Or(asked.Channel, c.Channel)),
		UserID:  strings.Clone(cmp.Or(asked.UserID, c.UserID)),
		AgentID: strings.Clone(cmp.Or(asked.AgentID, c.AgentID)),
		Token:   strings.Clone(strings.TrimSpace(asked.Token)),
	}
	fetches := session.Token == "" && c.TokenURL != ""
	switch {
	case !c.LogsIn():
		return Session{}, errors.New("agentd has no RTM login; set sources.rtm.library and app_id")
	case session.Channel == "":
		return Session{}, setting.Errorf("channel", "missing; give the agent's RTC channel")
	case session.UserID == "":
		return Session{}, setting.Errorf("user_id", "missing; give one here or in sources.rtm.user_id")
	case session.Token != "" && !isToken(session.Token):
		return Session{}, setting.Errorf("token", "not a token; give the RTM token alone, of at most %d characters", maxToken)
	case fetches && session.UserID != c.UserID:
		return Session{}, setting.Errorf("token",
			"missing; sources.rtm.token_url is only asked for the token of sources.rtm.user_id, so send this user id's token with it")
	case fetches && session.Channel != c.Channel && strings.Contains(c.TokenURL, "{channel}") && changesPath(session.Channel):
		return Session{}, setting.Errorf("channel",
			`cannot go into sources.rtm.token_url, since it is a dot, or holds "..", a slash or a %% escape; send a token with it`)
	}
	return session, session.checkNames()
}

// changesPath reports whether a server could take a name for a step to another path.
// Escaping it is not enough: dots are not escaped, and proxies decode a path before they resolve it.
func changesPath(name string) bool {
	decoded, err := url.PathUnescape(name)
	return strings.Trim(name, ". ") == "" || strings.Contains(name, "..") || strings.ContainsAny(name, `/\`) || err == nil && decoded != name
}

// maxAgentIDs is how many ids an agentIDs holds.
const maxAgentIDs = 64

// agentIDs are the user ids of the latest agents, the newest last.
type agentIDs []string

func (a *agentIDs) add(id string) {
	if id == "" {
		return
	}
	ids := append(slices.DeleteFunc(*a, func(old string) bool { return old == id }), id)
	*a = ids[max(0, len(ids)-maxAgentIDs):]
}

// isAgent needs the lock. The config's own user id is never one, so that no join or publisher can lock it out.
func (c *Client) isAgent(session Session) bool {
	if session.UserID == c.cfg.UserID {
		return false
	}
	known := slices.Concat([]string{c.cfg.AgentID, session.AgentID}, c.namedAgents, c.heardAgents)
	return slices.ContainsFunc(known, func(id string) bool { return id != "" && sameUser(id, session.UserID) })
}

// sameUser ignores letter case and spaces, since a token server or Agora may.
func sameUser(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, " ", ""), strings.ReplaceAll(b, " ", ""))
}
