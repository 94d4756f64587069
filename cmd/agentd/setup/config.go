package setup

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentd/cmd/agentd/setup/yamledit"
	"agentd/daemon/config"
)

const configFolder = "/etc/agentd"

// draft is the text of a config while it is being changed. Its first error sticks, and load returns it.
type draft struct {
	// path is where on this machine the config will lie, beside its drop-ins.
	path string
	text []byte
	err  error
}

func (h Host) newDraft(text []byte) draft { return draft{path: h.path(config.DefaultPath), text: text} }

func (d *draft) values() map[string]string {
	values, _ := yamledit.Values(d.text) // load reports bad YAML
	return values
}

func (d *draft) set(key, value string) {
	// One word may stand for the whole section, as in "mqtt: off".
	if section, _, _ := strings.Cut(key, "."); d.values()[section] != "" {
		d.unset(section)
	}
	if d.err == nil {
		d.text, d.err = yamledit.Set(d.text, key, value)
	}
}

// unset removes keys, or all the keys of sections.
func (d *draft) unset(keys ...string) {
	for _, found := range slices.Sorted(maps.Keys(d.values())) {
		if d.err == nil && slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(found+".", key+".") }) {
			d.text, d.err = yamledit.Unset(d.text, found)
		}
	}
}

// load reads the draft just as the daemon would.
func (d *draft) load() (config.Config, error) {
	if d.err != nil {
		return config.Config{}, fmt.Errorf("%s: %w", config.DefaultPath, d.err)
	}
	cfg, err := config.LoadText(d.path, d.text)
	if bad, ok := errors.AsType[*config.Error](err); ok {
		// The draft's own lines are in no file yet.
		cause := bad.Error()
		if bad.File == d.path {
			cause = bad.Message
		}
		err = fmt.Errorf("nothing was changed, because the config would not be valid: %s", cause)
	}
	return cfg, err
}

// setting is one key's change. A nil value is a key that is not set.
type setting struct {
	Key    string  `json:"key"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

// unshownKeys hold a secret, or are where people paste one by mistake.
var unshownKeys = []string{"mqtt.username", "sources.rtm.app_id", "sources.rtm.token_file", "sources.rtm.token_url", "sources.rtm.license_file"}

func (s setting) String() string {
	if s.After == nil {
		return s.Key + " is removed"
	}
	if slices.Contains(unshownKeys, s.Key) {
		return s.Key + " is set"
	}
	return fmt.Sprintf("%s: %q", s.Key, withoutSecrets(*s.After))
}

// withoutSecrets leaves out the parts of a URL that may hold a password or a token.
func withoutSecrets(value string) string {
	if at := strings.LastIndex(value, "@"); at >= 0 {
		if scheme, _, ok := strings.Cut(value[:at], "://"); ok {
			value = scheme + "://" + value[at+1:]
		} else if strings.Contains(value[:at], ":") {
			value = value[at+1:]
		}
	}
	value, _, _ = strings.Cut(value, "?")
	return value
}

// differences lists the keys whose values differ between two configs.
func differences(before, after []byte) (settings []setting) {
	old, current := (&draft{text: before}).values(), (&draft{text: after}).values()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(current))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if s := (setting{key, lookup(old, key), lookup(current, key)}); !same(s.Before, s.After) {
			settings = append(settings, s)
		}
	}
	return settings
}

func lookup(values map[string]string, key string) *string {
	if value, ok := values[key]; ok {
		return &value
	}
	return nil
}

func same(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }
