package setup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"agentd/internal/usb"
	"agentd/led"
)

const (
	none = "none"
	// plainLEDs is the answer for LEDs on pins of their own.
	plainLEDs = string(led.GPIO)
)

// hat is a sound HAT's driver, and the boards that use it.
type hat struct {
	// signs are parts of the names of its sound card and its overlay, in lower case and without punctuation.
	signs  []string
	boards []string
}

// hats has none as a choice wherever boards with other pins, or with no LEDs, use the same driver.
func hats() []hat {
	return []hat{
		{[]string{"respeaker2micv2"}, []string{"respeaker-2mic"}},
		// The Adafruit bonnet uses Seeed's driver, and has its LEDs on other pins.
		{[]string{"seeed2mic", "respeaker2mic", "wm8960"}, []string{"respeaker-2mic", "adafruit-voice-bonnet"}},
		{[]string{"seeed4mic"}, []string{"respeaker-4mic"}},
		// The linear array has the same card, and no LEDs.
		{[]string{"seeed8mic"}, []string{"respeaker-6mic", none}},
		// Plain I2S microphones and amplifiers borrow this driver.
		{[]string{"googlevoi"}, []string{"aiy-v1", "raspiaudio", none}},
		// Revision 10 of the Mark II's board has the same overlay, and no I2C ring.
		{[]string{"xvf3510", "sj201"}, []string{"mycroft-mark2", none}},
	}
}

const byOverlayAlone = "going by its overlay in config.txt"

// findBoards lists the boards that the device could have, and says how it knows.
func (h Host) findBoards() (boards []string, evidence string) {
	hats, evidence := h.findHATs()
	if h.image {
		return hats, evidence
	}
	for _, array := range led.PluggedArrays(usb.System{Root: h.root}) {
		boards = append(boards, array.Board)
	}
	switch {
	case boards == nil:
		return hats, evidence
	// An overlay outlasts its HAT.
	case evidence == byOverlayAlone:
		return boards, "plugged in over USB"
	}
	return append(boards, hats...), "going by what is plugged in"
}

func (h Host) findHATs() (boards []string, evidence string) {
	cards := ""
	if !h.image {
		product := strings.Trim(h.text("/sys/firmware/devicetree/base/hat/product"), "\x00\n")
		if name := squeeze(product); strings.Contains(name, "aiy") && strings.Contains(name, "voicehat") {
			return []string{"aiy-v1"}, "the HAT's EEPROM says " + product
		}
		cards = squeeze(h.text("/proc/asound/cards"))
	}
	_, boot := h.bootConfig()
	overlays := squeeze(strings.Join(bootSettings(boot, "dtoverlay"), " "))
	var byOverlay []string
	for _, hat := range hats() {
		shows := func(text string) bool {
			return slices.ContainsFunc(hat.signs, func(sign string) bool { return strings.Contains(text, sign) })
		}
		if shows(overlays) && byOverlay == nil {
			byOverlay = hat.boards
		}
		if shows(cards) {
			// An overlay can tell apart boards whose cards have the same name.
			if len(byOverlay) == 1 && slices.Contains(hat.boards, byOverlay[0]) {
				return byOverlay, "going by its sound card and its overlay"
			}
			return hat.boards, "going by its sound card"
		}
	}
	return byOverlay, byOverlayAlone
}

// squeeze drops what differs between the spellings of a name, as ALSA does for a card's id.
func squeeze(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
}

func (s *session) planBoard(ctx context.Context) error {
	leds := s.current.LEDs
	configured := leds.Board
	asked, dropIn := s.options.Board != "" || s.options.Pins != "", s.draft.dropIn("leds.board", "leds.driver")
	switch {
	case dropIn != "" && !asked:
		s.found("Board", "set in %s", dropIn)
		return nil
	case led.IsFile(configured) && !asked:
		s.found("Board", "your own, in %s", configured)
		return nil
	case configured == "" && (leds.Driver == led.GPIO || leds.Driver == led.None):
		configured = string(leds.Driver)
	case configured == "" && leds.Driver != "" && !asked:
		s.found("Board", "your own wiring, with the driver %s", leds.Driver)
		return nil
	}
	q := question{text: "Which board has the LEDs?", flag: "board", given: s.options.Board, choices: append(led.Boards(), plainLEDs, none)}
	if led.IsFile(q.given) {
		q.choices = slices.Insert(q.choices, 0, strings.TrimSpace(q.given))
	}
	if s.options.Pins != "" {
		q.given = cmp.Or(q.given, plainLEDs)
	}
	board, err := s.choose(ctx, q, configured, s.suggestBoard())
	switch {
	case err != nil:
		return err
	case board != plainLEDs && s.options.Pins != "":
		return errors.New("--pins needs --board gpio")
	case board == configured:
	case dropIn != "":
		return s.draft.refuseOverridden("leds.board", "leds.driver")
	case board == none:
		s.draft.unset("leds")
	default:
		// These keys would override the new board's, and drive the old one's pins.
		for _, key := range led.WiringKeys() {
			s.draft.unset("leds." + key)
		}
	}
	switch board {
	case none:
		s.note("No LED will light until the config names a board or your own wiring: see docs/leds.md.")
	case plainLEDs:
		return s.planPins(ctx)
	case configured:
	default:
		s.draft.set("leds.board", board)
	}
	return nil
}

// suggestBoard suggests nothing if boards cannot be told apart, since the wrong one would drive the wrong pins.
func (s *session) suggestBoard() string {
	boards, evidence := s.host.findBoards()
	switch len(boards) {
	case 0:
		s.found("Board", "no HAT or USB array that setup can recognise; for LEDs on pins of their own, choose %s", plainLEDs)
		return none
	case 1:
		s.found("Board", "%s, %s", boards[0], evidence)
		return boards[0]
	}
	s.found("Board", "%s, %s; setup cannot tell which", strings.Join(boards, " or "), evidence)
	return ""
}

// planPins asks for the pins of LEDs that are wired one by one.
func (s *session) planPins(ctx context.Context) error {
	var configured []string
	for key, pin := range s.draft.values() {
		if role, ok := strings.CutPrefix(key, "leds.pins."); ok {
			configured = append(configured, role+"="+pin)
		}
	}
	slices.Sort(configured)
	q := question{text: "Which pins are the LEDs on?", flag: "pins", given: s.options.Pins, suggested: strings.Join(configured, ",")}
	if s.terminal != nil && q.given == "" {
		s.say("Give %s.", pinsHelp)
	}
	for {
		answer, err := s.ask(ctx, q)
		if err != nil {
			return err
		}
		wired, err := withPins(s.draft, answer)
		if err == nil {
			s.draft = wired
		}
		if err == nil || s.terminal == nil || q.given != "" {
			return err
		}
		s.say("%s", err)
	}
}

const pinsHelp = "one pin for a single LED; three for listening, thinking and speaking, as in GPIO17,GPIO27,GPIO22; " +
	"or each with its role, as in red=GPIO17,green=GPIO27,blue=GPIO22"

func withPins(d draft, answer string) (draft, error) {
	words := strings.Fields(strings.ReplaceAll(answer, ",", " "))
	roles := map[int][]string{1: {"led"}, 3: {"listening", "thinking", "speaking"}}[len(words)]
	pins := map[string]string{}
	d.set("leds.driver", plainLEDs)
	for i, word := range words {
		role, pin, named := strings.Cut(word, "=")
		if !named && roles != nil {
			role, pin = roles[i], word
		}
		key := "leds.pins." + strings.ToLower(role)
		if pin == "" || role == "" || pins[key] != "" {
			return d, errors.New("for the pins, give " + pinsHelp)
		}
		pins[key] = pin
		d.set(key, pin)
	}
	for key := range d.values() {
		if strings.HasPrefix(key, "leds.pins.") && pins[key] == "" {
			d.unset(key)
		}
	}
	_, err := d.load()
	return d, err
}
