// Package pins names GPIO lines, refuses those that a board needs for itself, and opens the rest through periph.
package pins

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"agentd/internal/setting"
)

// Pin is a GPIO line. Empty means not set. It is written in one of these ways:
//
//	GPIO17        a Raspberry Pi's BCM number
//	gpiochip1:12  a chip's name or label, and a line's number or name on it
//	PIN_11        a line's name, on whichever chip has it
type Pin string

// None switches off a pin that a board preset would set.
const None Pin = "none"

// maxName is the length in bytes of the longest name that the kernel gives a chip or a line.
const maxName = 31

var (
	bcmNumber      = regexp.MustCompile(`(?i)^(?:gpio|bcm)?\s*(\d+)$`)
	headerPosition = regexp.MustCompile(`(?i)^(?:(?:header|physical|board) ?)?(?:pin ?)?(\d+)$`)
	// slip matches what is meant as a number, a chip, a list or a boolean, so that it does not pass for a line's name.
	// Its last line is a BCM number as other libraries write it, or with GPIO mistyped.
	slip = regexp.MustCompile(`(?i)^((gpio|bcm)?\s*[-+]?[\d.]*|(gpio|bcm)\s*\d+([a-z]|\s.*)|0x.*|(/dev/)?gpiochip.*|.*,.*|true|yes|on|enabled?|auto|default|` +
		`([gpio0]{4}|gpi?|io|bcm|(board\.)?d)[-_ .]?\d+)$`)

	errNotAPin = errors.New(`write a Raspberry Pi's BCM number, such as GPIO17; a chip and a line, such as "gpiochip1:12"; a line's name; or none`)
)

// Normalize gives each way of writing a pin one form, such as GPIO17 for gpio17, BCM17 and 17.
// It refuses what is not a pin, and what a Raspberry Pi needs for itself.
func (p *Pin) Normalize(key string) error {
	text := strings.TrimSpace(string(*p))
	pin, err := parse(text)
	if errors.Is(err, errNotAPin) {
		return setting.Errorf(key, "%.80q is not a pin; %v", text, err)
	} else if err != nil {
		return setting.Errorf(key, "%v", err)
	}
	*p = pin
	return nil
}

func parse(text string) (Pin, error) {
	switch {
	case text == "":
		return "", nil
	case setting.IsOff(text):
		return None, nil
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "", errNotAPin
	}
	if chip, line, onChip := Pin(text).split(); onChip {
		return parseOnChip(strings.TrimSpace(chip), strings.TrimSpace(line))
	}
	if match := bcmNumber.FindStringSubmatch(text); match != nil {
		return parseBCM(match[1])
	}
	if match := headerPosition.FindStringSubmatch(text); match != nil {
		position, _ := strconv.Atoi(match[1])
		return "", fmt.Errorf("%s%w", headerHint(position), errNotAPin)
	}
	if slip.MatchString(text) || len(text) > maxName {
		return "", errNotAPin
	}
	return Pin(text), nil
}

func parseBCM(digits string) (Pin, error) {
	number, err := strconv.Atoi(digits)
	if err != nil || number > lastGPIO {
		return "", errNotAPin
	}
	if job := piJob(number); job != "" {
		return "", fmt.Errorf("%s %s; %schoose one of %s", bcm(number), job, headerHint(number), UserPins)
	}
	return bcm(number), nil
}

func parseOnChip(chip, line string) (Pin, error) {
	chip = strings.TrimPrefix(chip, "/dev/")
	if number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(chip), "gpiochip"), 10, 16); err == nil {
		chip = fmt.Sprint("gpiochip", number)
	}
	offset, err := strconv.ParseUint(line, 10, 16)
	numbered := err == nil
	switch {
	case chip == "" || max(len(chip), len(line)) > maxName || !numbered && strings.Trim(line, "+-.0123456789") == "":
		return "", errNotAPin
	case isPiInternal(chip):
		return "", fmt.Errorf("%s %s; choose one of %s", chip, internalChipJob, UserPins)
	case numbered && isHeader(chip):
		return parseBCM(line)
	case numbered:
		line = strconv.FormatUint(offset, 10)
	}
	return Pin(chip + ":" + line), nil
}

func bcm(number int) Pin { return Pin("GPIO" + strconv.Itoa(number)) }

// split goes by the last colon, since a chip's label may have one too, as INT34C6:00 does.
func (p Pin) split() (chip, line string, onChip bool) {
	colon := strings.LastIndexByte(string(p), ':')
	return string(p[:max(colon, 0)]), string(p[colon+1:]), colon >= 0
}

// Used reports whether p names a pin.
func (p Pin) Used() bool { return p != "" && p != None }

// Same reports whether two normalized pins are one line on any machine. Open finds those that are one line on this machine.
func (p Pin) Same(other Pin) bool { return strings.EqualFold(string(p), string(other)) }

// SameOnHeader is Same, and also takes a BCM number for that line of the chips that can be a Raspberry Pi's header.
func (p Pin) SameOnHeader(other Pin) bool {
	return p.Same(other) || p.onHeader() == other || p == other.onHeader()
}

// onHeader rewrites gpiochip0:17 as GPIO17. A Pi 5's header has also been gpiochip4.
func (p Pin) onHeader() Pin {
	chip, line, _ := p.split()
	if pin, err := parse(line); err == nil && pin.Number() >= 0 && (chip == "gpiochip0" || chip == "gpiochip4" || isHeader(chip)) {
		return pin
	}
	return p
}

// Number is the BCM number of a normalized pin, or -1 if it is written in another way.
func (p Pin) Number() int {
	number, err := strconv.Atoi(strings.TrimPrefix(string(p), "GPIO"))
	if err != nil || p != bcm(number) {
		return -1
	}
	return number
}

// I2S reports whether p is one of the pins on which an audio HAT gets its sound.
func (p Pin) I2S() bool { return p.Number() >= 18 && p.Number() <= 21 }
