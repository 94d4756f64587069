// Package parts is the table of what a device is made of: each source, monitor, control and output is one row.
// Validation, starting, reloading, check and doctor all walk that table.
package parts

import (
	"context"
	"reflect"
	"slices"

	"agentd/button"
	"agentd/internal/retry"
	"agentd/led"
	"agentd/light"
	"agentd/mqtt"
	"agentd/playback"
	"agentd/playback/monitor"
	"agentd/protocol"
	"agentd/source"
	"agentd/state"
)

// Config is the sections of the config file that belong to parts.
type Config struct {
	// Dir is the main config file's folder, from which relative paths start.
	Dir      string          `yaml:"-"`
	Device   Device          `yaml:"device"`
	LEDs     led.Config      `yaml:"leds"`
	Controls button.Controls `yaml:"controls"`
	Playback monitor.Config  `yaml:"playback"`
	MQTT     mqtt.Config     `yaml:"mqtt"`
	Sources  Sources         `yaml:"sources"`
}

// Table lists every part, in the order in which doctor shows them.
var Table = slices.Concat([]Part{viewPart, muteLEDPart, ledsPart}, controlParts, []Part{playbackPart, pulsePart, alsaPart, mqttPart}, sourceParts)

// Part is one row. Any of its functions may be nil.
type Part struct {
	// Name is the part's in problems, in the log and in recordings.
	Name string
	Role Role
	// Validate refuses the part's section if it is bad, and tidies it otherwise.
	Validate func(*Config) error
	// Describe says what a valid Config makes of the part, with no I/O and no secret. It returns "" if the part is off.
	Describe func(Config) string
	// Open makes the part, with no I/O. It returns nil if the part is off.
	Open func(Config, Host) retry.Task
	// Changed reports whether the part must restart to go from one config to the other.
	Changed func(a, b Config) bool
	// Reset gives the inputs that take back what a Control said before a reload replaced it. Every Control has one.
	Reset func(Config) []state.Input
	// Check tries the part from doctor's process. With nothing to say, it returns no summary and no error.
	Check func(context.Context, Config, Daemon) (summary string, err error)
}

// Role says what the daemon does about a part besides running it.
type Role uint8

// The roles. A reload restarts a source or a monitor only between replies.
const (
	Output Role = iota
	Control
	Source
	Monitor
)

// Host is the daemon, as a part sees it. Its functions wait while the daemon is busy, and do nothing once the part is being stopped.
type Host struct {
	source.Host
	Observe     func(playback.Observation)
	ChangeLight func(light.Change)
	// SetID gives the device the id that could not be read with the config.
	SetID func(id string)
	// View, if set, is shown the frames as well as any real LEDs.
	View led.Strip
}

// Daemon is what doctor knows of the running daemon, which has the last word on what its own user can use.
type Daemon struct {
	// Status is zero unless Running.
	Status  protocol.Status
	Running bool
	// Current is set if it runs the config that is being checked, and System if it is the system service.
	Current, System bool
}

// Validate refuses the first bad section.
func Validate(cfg *Config) error {
	for _, part := range Table {
		if part.Validate == nil {
			continue
		}
		if err := part.Validate(cfg); err != nil {
			return err
		}
	}
	return nil
}

// differ makes a Changed from the settings that a part depends on.
func differ[T any](settings func(Config) T) func(a, b Config) bool {
	return func(a, b Config) bool { return !reflect.DeepEqual(settings(a), settings(b)) }
}
