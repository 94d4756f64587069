package setup

import (
	"fmt"
	"os"
	"strings"

	"agentd/daemon/config"
)

// dropIn is the "file:line" of a drop-in that sets one of the keys, or "".
func (d *draft) dropIn(keys ...string) string {
	for _, key := range keys {
		if where, _ := config.Override(d.path, key); where != "" { // load reports a bad drop-in
			return where
		}
	}
	return ""
}

// refuseOverridden refuses a change of keys that a drop-in sets, since it would have no effect.
func (d *draft) refuseOverridden(keys ...string) error {
	for _, key := range keys {
		if where := d.dropIn(key); where != "" {
			return fmt.Errorf("nothing was changed, because %s is set in %s, which overrides %s; change it there", key, where, config.DefaultPath)
		}
	}
	return nil
}

// refuseFutile refuses changes that a drop-in would undo. One that sets the same value does no harm.
func (d *draft) refuseFutile(changes []setting) error {
	for _, change := range changes {
		where := d.dropIn(change.Key)
		if where == "" {
			continue
		}
		text, err := os.ReadFile(where[:strings.LastIndex(where, ":")])
		if err != nil {
			return err
		}
		if change.After != nil && !same(change.After, lookup((&draft{text: text}).values(), change.Key)) {
			return d.refuseOverridden(change.Key)
		}
	}
	return nil
}
