package config

import (
	"cmp"
	"reflect"
	"slices"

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
	{sections: controlSections(), these: []string{"pin"}, those: []string{"device", "key"}, details: []string{"active_low", "pull"}},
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

func without(keys []string, unwanted string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return key == unwanted })
}

// displace removes what would contradict the later file, so that it need not take back each key itself.
func (l layers) displace(later yamlfile.File) {
	for _, a := range alternatives {
		for _, section := range a.sections {
			sets := func(key string) bool { return word(later, section+"."+key) != "" }
			if slices.ContainsFunc(a.these, sets) {
				l.remove(section, a.those...)
			}
			if slices.ContainsFunc(a.those, sets) {
				l.remove(section, slices.Concat(a.these, a.details)...)
			}
		}
	}
	board, driver := word(later, "leds.board"), word(later, "leds.driver")
	oldBoard, oldDriver := cmp.Or(l.word("leds.board"), "none"), l.word("leds.driver")
	switch {
	case oldBoard == "none" && oldDriver == "": // The earlier keys describe no LEDs of their own, so they adjust the later ones.
	case board != "" && board != oldBoard, board == "none" && driver == "":
		// The current limit is the power supply's, and is never lifted in silence.
		l.removeWiring(without(led.Driver("").ForeignKeys(), "max_current_ma"))
		l.remove("leds", "driver")
	case driver != "" && driver != oldDriver:
		l.removeWiring(led.Driver(driver).ForeignKeys())
		// Another driver's path is a strip, which must never be sent the file driver's text.
		if driver == "file" || oldDriver == "file" {
			l.remove("leds", "path")
		}
	}
}

// removeWiring spares a mute LED, which works beside any other LEDs.
func (l layers) removeWiring(keys []string) {
	roles := without(keysOf[led.Roles[string]](), "muted")
	for _, key := range keys {
		switch {
		case key == "pins", key == "names":
			l.remove("leds."+key, roles...)
		case key != "active_low" || l.word("leds.pins.muted") == "":
			l.remove("leds", key)
		}
	}
}
