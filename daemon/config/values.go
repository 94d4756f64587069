package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agentd/internal/setting"
	"agentd/led"
)

// synonyms gives, for each key, the other names of its values, as squeeze leaves them. "off" stands for each word that means it.
var synonyms = map[string]map[string][]string{
	"board": {
		"none":              {"off"},
		"respeaker-2mic":    {"2mic", "respeaker2micv1", "respeaker2micv2", "respeaker2micv20", "ks0314", "keyestudioks0314"},
		"respeaker-4mic":    {"4mic"},
		"respeaker-6mic":    {"6mic"},
		"respeaker-usb":     {"respeakerusbmic", "respeakerusbmicv2", "respeakerusbmicv20", "respeakermicv2", "respeakermicv20", "xvf3000"},
		"respeaker-xvf3800": {"xvf3800", "respeakerxvf3800usb", "respeakerxvf3800usb4mic"},
		"aiy-v1":            {"aiyvoicev1"},
		"mycroft-mark2":     {"mark2", "markii", "mycroftmarkii"},
		"raspiaudio":        {"raspiaudiomic", "raspiaudioultra"},

		"adafruit-voice-bonnet": {"voicebonnet"},
	},
	"driver": {"none": {"off"}, "ws2812": {"ws2812b", "neopixel"}, "sk6812": {"sk6812rgbw"}, "apa102": {"apa102c", "dotstar"}},
	"theme":  {"contrast": {"highcontrast"}, "default": {"standard"}},
	// PipeWire is followed through its PulseAudio socket.
	"monitor": {"none": {"off"}, "auto": {"automatic", "default"}, "pulse": {"pulseaudio", "pipewire", "pipewirepulse"}},
	"pattern": {
		"off": {"off"}, "solid": {"on", "static", "steady"}, "breathe": {"breathing", "breath", "pulse", "pulsing"},
		"blink": {"blinking", "flash", "flashing"}, "spin": {"spinning", "spinner", "rotate", "comet"},
	},
	"pull": {"none": {"off"}, "up": {"pullup"}, "down": {"pulldown"}},
}

// selectors are the keys that narrow what a monitor follows. Left empty, each takes whatever there is.
var selectors = []string{"playback.pulse.server", "playback.pulse.sink", "playback.pulse.application", "playback.alsa.device"}

// ownNames lists the values of a key that have more than one word.
func ownNames(key string) []string {
	switch key {
	case "board":
		return led.Boards()
	case "driver":
		return led.Drivers()
	}
	return nil
}

// filler is what a shop puts around a product's name.
var filler = []string{"seeed", "studio", "seeedstudio", "pimoroni", "google", "raspberry", "for", "pi", "hat", "pihat", "kit", "array", "circular"}

// squeeze keeps the letters and digits of a name that tell it from others: "ReSpeaker 2-Mics Pi HAT" is respeaker2mic.
func squeeze(name string) string {
	if setting.IsOff(strings.TrimSpace(name)) {
		return "off"
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(filler, word) })
	return strings.Replace(strings.Join(words, ""), "mics", "mic", 1)
}

// choice is the value of key that typed names, or "".
func choice(key, typed string) string {
	if synonyms[key] == nil || led.IsFile(typed) {
		return ""
	}
	typed = squeeze(typed)
	for name, others := range synonyms[key] {
		if slices.Contains(others, typed) {
			return name
		}
	}
	for _, name := range ownNames(key) {
		if squeeze(name) == typed {
			return name
		}
	}
	return ""
}

var (
	variable   = regexp.MustCompile(`\$\{\w+[}:-]|^\$[A-Z_]+(/|$)`)
	piModel    = regexp.MustCompile(`(?i)^(raspberry|r)?[ _-]?pi[ _-]?(zero|\d|$)[\w +]*$`)
	roomNumber = regexp.MustCompile(`^ #\d+\s*(\s#|$)`)
	shortColor = regexp.MustCompile(`^#([[:xdigit:]])([[:xdigit:]])([[:xdigit:]])$`)
)

const hashInName = "YAML takes # as the start of a comment; put the whole name in quotes, or a space after # if it is a comment"

// meant returns the text that a key's value stands for. It refuses what would be taken word for word, against its writer's meaning.
func meant(path, value, comment string) (string, error) {
	key := strings.Replace("."+path, ".theme.name", ".theme", 1)
	if key = key[strings.LastIndex(key, ".")+1:]; path == "name" {
		key = "theme" // A theme file names the theme that it builds on.
	}
	isPath := key == "socket" || key == "state_dir" || key == "path" || strings.HasSuffix(key, "_file")
	switch name := choice(key, value); {
	case name != "":
		return name, nil
	case slices.Contains(selectors, path) && slices.Contains([]string{"default", "auto", "all", "any", "*"}, strings.ToLower(value)):
		return "", nil
	case key == "board" && choice("driver", value) != "":
		return "", fmt.Errorf("this is a driver; write `driver: %s`", choice("driver", value))
	case key == "board" && piModel.MatchString(value):
		return "", errors.New("this takes the HAT or the array that has the LEDs, and not the Pi's model; with a driver of your own, remove the line")
	case key == "driver" && choice("board", value) != "":
		return "", fmt.Errorf("this is a board; write `board: %s`", choice("board", value))
	case strings.HasPrefix(key, "color") && !isQuoted(value):
		return shortColor.ReplaceAllString(strings.Replace(value, "0x", "#", 1), "#$1$1$2$2$3$3"), nil
	case variable.MatchString(value):
		return "", errors.New("variables are not expanded; write the value itself")
	case isQuoted(value):
		return "", errors.New(`these quotes are curly ones, which YAML keeps as part of the value; type them again as "`)
	case key == "name" && roomNumber.MatchString(comment):
		return "", errors.New(hashInName)
	case key != "name" && strings.Count(value, `"`) == 1 && strings.HasSuffix(value, `"`):
		return "", errors.New("this value has only its closing quote; add the opening one")
	case (isPath || led.IsFile(value)) && strings.HasPrefix(value, "~/"):
		return "", errors.New("~ is not expanded; write the whole path")
	case isPath && setting.IsOff(value):
		return "", errors.New("this takes a path; remove the line to go without, or to keep the default")
	case (key == "board" || key == "theme") && strings.Contains(value, "://"):
		return "", errors.New("a URL is not fetched; save the file beside the config, and write its path, such as ./ring.yaml")
	}
	return value, nil
}

func isQuoted(value string) bool {
	const curly = "“”„‘’"
	return strings.TrimLeft(value, curly) != value && strings.TrimRight(value, curly) != value
}
