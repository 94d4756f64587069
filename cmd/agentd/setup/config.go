package setup

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"agentd/cmd/agentd/setup/yamledit"
	"agentd/daemon/config"
)

const configFolder = "/etc/agentd"

// draft is the text of a config while it is being changed. Its first error sticks, and load returns it.
type draft struct {
	text []byte
	err  error
}

func (d *draft) values() map[string]string {
	values, _ := yamledit.Values(d.text) // load reports bad YAML
	return values
}

func (d *draft) set(key, value string) {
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
	file, err := os.CreateTemp("", "agentd-*.yaml")
	if err != nil {
		return config.Config{}, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(d.text)
	if err := errors.Join(err, file.Close()); err != nil {
		return config.Config{}, err
	}
	cfg, err := config.Load(file.Name())
	if bad, ok := errors.AsType[*config.Error](err); ok {
		err = fmt.Errorf("nothing was changed, because the config would not be valid: %s", bad.Message)
	}
	return cfg, err
}

// setting is one key's change. A nil value is a key that is not set.
type setting struct {
	Key    string  `json:"key"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

func (s setting) String() string {
	if s.After == nil {
		return s.Key + " is removed"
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
