package yamlfile

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"agentd/internal/setting"
)

// rewrite replaces one way of writing a value by the one that the library reads as it was meant.
type rewrite struct {
	typed *regexp.Regexp
	plain string
}

func rule(typed, plain string) rewrite { return rewrite{regexp.MustCompile(typed), plain} }

// The rules are compiled on first use, since many configs hold no number and start-up should be quick.
var (
	wholeRules = sync.OnceValue(func() []rewrite {
		return []rewrite{
			rule(`^([-+]?)[0_]+(\d[\d_]*)`, "$1$2"), // YAML reads 012 as octal.
			rule(`^(\d+)\.0$`, "$1"),
		}
	})
	fractionRules = sync.OnceValue(func() []rewrite {
		return []rewrite{rule(`^(\d+),(\d+\s*%?)$`, "$1.$2"), rule(`^([\d.]+)\s*%$`, "${1}e-2"), rule(`^0+(\d)`, "$1")}
	})
	timeRules = sync.OnceValue(func() []rewrite {
		return []rewrite{
			rule(`^0$`, "0s"),
			rule(`^(\d+):(\d\d):(\d\d(\.\d+)?)$`, "${1}h${2}m${3}s"), // Home Assistant writes 00:00:30.
			rule(`(\d),(\d\d?\D)`, "$1.$2"),                          // In 1,500ms the comma may mark thousands.
			rule(`\s*(milliseconds?|msecs?)\s*`, "ms"),
			rule(`\s*(seconds?|secs?)\s*`, "s"),
			rule(`\s*(minutes?|mins?)\s*`, "m"),
			rule(`\s*(hours?|hrs?)\s*`, "h"),
			rule(`\s*(ms|s|m|h)\s*`, "$1"),
		}
	})
)

// plainForm rewrites a boolean, a number or a time as people type it.
func plainForm(typed string, t reflect.Type, path string) string {
	text := strings.ToLower(strings.TrimSpace(typed))
	var rules []rewrite
	switch {
	case t.Kind() == reflect.Bool && (setting.IsOff(text) || text == "0"):
		return "false"
	case t.Kind() == reflect.Bool && slices.Contains([]string{"enabled", "enable", "1"}, text):
		return "true"
	case t == reflect.TypeFor[time.Duration]():
		rules = timeRules()
	case reflect.Zero(t).CanFloat():
		rules = fractionRules()
	case reflect.Zero(t).CanInt():
		// A key that ends in its unit takes that unit again, as in "max_current_ma: 500 mA".
		text, rules = strings.TrimSpace(strings.TrimSuffix(text, path[strings.LastIndex(path, "_")+1:])), wholeRules()
	}
	for _, r := range rules {
		text = r.typed.ReplaceAllString(text, r.plain)
	}
	return text
}
