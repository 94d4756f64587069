package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"agentd/button"
	"agentd/internal/yamlfile"
	"agentd/led"
)

// alternatives are the keys that cannot go together: setting one of either list displaces the other list.
var alternatives = []struct {
	sections     []string
	these, those []string
	// details go when these do, but by themselves displace nothing.
	details []string
}{
	{sections: []string{"device"}, these: []string{"id"}, those: []string{"id_from"}},
	{sections: []string{"leds"}, these: []string{"spi"}, those: []string{"data_pin", "clock_pin"}},
	{sections: []string{"sources.rtm"}, these: []string{"token_file"}, those: []string{"token_url"}},
	{
		sections: controlSections(), these: []string{"pin"}, those: []string{"device", "key"},
		details: without(keysOf[button.Wiring](), "pin", "device", "key"),
	},
}

func controlSections() []string {
	sections := []string{"leds.button"}
	for _, key := range keysOf[button.Controls]() {
		sections = append(sections, "controls."+key)
	}
	return sections
}

func keysOf[Section any]() []string {
	keys, _ := yamlfile.Keys(reflect.TypeFor[Section]())
	return keys
}

func without(keys []string, unwanted ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(unwanted, key) })
}

// earlier are the files that a drop-in is laid over.
type earlier []yamlfile.File

// displace removes what would contradict the later file, so that it need not take back each key itself.
func (e earlier) displace(later yamlfile.File) {
	for _, a := range alternatives {
		for _, section := range a.sections {
			sets := func(key string) bool { return word(later, section+"."+key) != "" }
			if slices.ContainsFunc(a.these, sets) {
				e.remove(section, a.those...)
			}
			if slices.ContainsFunc(a.those, sets) {
				e.remove(section, slices.Concat(a.these, a.details)...)
			}
		}
	}
	board, driver := word(later, "leds.board"), word(later, "leds.driver")
	oldBoard, oldDriver := cmp.Or(e.word("leds.board"), "none"), e.word("leds.driver")
	switch {
	case oldBoard == "none" && oldDriver == "": // The earlier keys describe no LEDs of their own, so they adjust the later ones.
	case board != "" && board != oldBoard:
		// The current limit is the power supply's, and is never lifted in silence.
		e.removeWiring(without(led.Driver("").ForeignKeys(), "max_current_ma"))
		e.remove("leds", "driver")
	case driver != "" && driver != oldDriver:
		e.removeWiring(led.Driver(driver).ForeignKeys())
		// Another driver's path is a strip, which must never be sent the file driver's text.
		if driver == "file" || oldDriver == "file" {
			e.remove("leds", "path")
		}
	}
}

// removeWiring spares a mute LED, which works beside any other LEDs.
func (e earlier) removeWiring(keys []string) {
	roles := without(keysOf[led.Roles[string]](), "muted")
	for _, key := range keys {
		switch {
		case key == "pins", key == "names":
			e.remove("leds."+key, roles...)
		case key != "active_low" || e.word("leds.pins.muted") == "":
			e.remove("leds", key)
		}
	}
}

func (e earlier) remove(section string, keys ...string) {
	for _, file := range e {
		for _, key := range keys {
			file.Remove(section, key)
		}
	}
}

// word is the value that is in force for a key.
func (e earlier) word(key string) string {
	for _, file := range slices.Backward(e) {
		if file.Line(key) != 0 {
			return word(file, key)
		}
	}
	return ""
}

// word is a file's value for a key in lower case, or "" if it gives none.
func word(file yamlfile.File, key string) string {
	if value := file.Value(key); value != nil && value.ShortTag() != "!!null" {
		return strings.ToLower(strings.TrimSpace(value.Value))
	}
	return ""
}
