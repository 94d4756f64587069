package led

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"agentd/internal/setting"
	"agentd/led/render"
)

// Theme is the leds.theme section: the name of a theme, and what to change in it.
// Validate leaves the changes as they are, so that they can be laid over another theme.
type Theme struct {
	Name      string `yaml:"name"`
	Idle      Look   `yaml:"idle"`
	Listening Look   `yaml:"listening"`
	Thinking  Look   `yaml:"thinking"`
	Speaking  Look   `yaml:"speaking"`
	Muted     Look   `yaml:"muted"`
	Offline   Look   `yaml:"offline"`
	Error     Look   `yaml:"error"`

	Timer        Look `yaml:"timer"`
	Paused       Look `yaml:"paused"`
	Ringing      Look `yaml:"ringing"`
	Volume       Look `yaml:"volume"`
	SpeakerMuted Look `yaml:"speaker_muted"`
	// Notices holds a look for each notice's ID, in any letter case.
	Notices map[string]Look `yaml:"notices"`
}

const maxNoticeLooks = 64

// UnmarshalText lets "theme: calm" stand for "theme: {name: calm}".
func (t *Theme) UnmarshalText(name []byte) error {
	t.Name = string(name)
	return nil
}

type namedLook struct {
	key  string
	kind lookKind
	*Look
}

// looks lists all but the notices.
func (t *Theme) looks() []namedLook {
	return []namedLook{
		{"idle", stateKind, &t.Idle}, {"listening", privateKind, &t.Listening}, {"thinking", stateKind, &t.Thinking},
		{"speaking", stateKind, &t.Speaking}, {"muted", privateKind, &t.Muted}, {"offline", stateKind, &t.Offline},
		{"error", stateKind, &t.Error}, {"timer", indicatorKind, &t.Timer}, {"paused", indicatorKind, &t.Paused},
		{"ringing", indicatorKind, &t.Ringing}, {"volume", indicatorKind, &t.Volume}, {"speaker_muted", markKind, &t.SpeakerMuted},
	}
}

// over returns t with what it leaves out taken from base.
func (t Theme) over(base Theme) Theme {
	presets := base.looks()
	for i, look := range t.looks() {
		*look.Look = look.over(*presets[i].Look)
	}
	own := t.Notices
	t.Notices = maps.Clone(base.Notices)
	if t.Notices == nil {
		t.Notices = own
		return t
	}
	for id, look := range own {
		id = strings.ToLower(id)
		preset, builtIn := base.Notices[id]
		if !builtIn {
			preset = Look{Pattern: render.Solid, Color: "white", Period: 1200 * time.Millisecond}
		}
		t.Notices[id] = look.over(preset)
	}
	return t
}

// merged returns the built-in theme that t names, with t's changes.
func (t Theme) merged() (Theme, error) {
	fill(&t.Name, "default")
	base, err := loadPreset[Theme]("themes", "name", &t.Name)
	return t.over(base), err
}

func (t *Theme) validate() error {
	merged, err := t.merged()
	if err != nil {
		return err
	}
	t.Name = merged.Name
	whole := merged.looks()
	for i, own := range t.looks() {
		if err := own.validate(own.kind, *whole[i].Look); err != nil {
			return setting.Under(own.key, err)
		}
	}
	for _, own := range t.looks() {
		if own.kind == privateKind {
			continue
		}
		// A state's color is free, as an error's red is.
		if err := checkUnreserved(own.Color, merged.Listening, merged.Muted); err != nil && own.kind != stateKind {
			return setting.Errorf(own.key+".color", "%v", err)
		}
		if err := own.avoids(merged.Listening, merged.Muted); err != nil {
			return setting.Under(own.key, err)
		}
	}
	return t.validateNotices(&merged)
}

func (t *Theme) validateNotices(merged *Theme) error {
	if len(t.Notices) > maxNoticeLooks {
		return setting.Errorf("notices", "%d looks are too many; give at most %d", len(t.Notices), maxNoticeLooks)
	}
	seen := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(t.Notices)) {
		lower, own := strings.ToLower(id), t.Notices[id]
		if first, repeated := seen[lower]; repeated {
			return setting.Errorf("notices", "%q and %q are the same id; keep one of them", first, id)
		}
		seen[lower] = id
		if err := cmp.Or(own.validate(indicatorKind, merged.Notices[lower]), own.avoids(merged.Listening, merged.Muted)); err != nil {
			return setting.Under("notices."+id, err)
		}
	}
	return nil
}

// parsed takes a merged theme.
func (t *Theme) parsed() render.Theme {
	theme := render.Theme{
		Idle: t.Idle.parsed(), Thinking: t.Thinking.parsed(), Speaking: t.Speaking.parsed(), Offline: t.Offline.parsed(), Error: t.Error.parsed(),
		Listening: t.Listening.parsed(), Muted: t.Muted.parsed(),
		Timer: t.Timer.parsed(), Paused: t.Paused.parsed(), Ringing: t.Ringing.parsed(),
		Volume: t.Volume.parsed(), SpeakerMuted: t.SpeakerMuted.parsed(), Notices: map[string]render.Look{},
	}
	// These two keep their colour under keyframes.
	theme.Listening.Color, theme.Muted.Color = colorOf(t.Listening.Color), colorOf(t.Muted.Color)
	for id, look := range t.Notices {
		theme.Notices[id] = look.parsed()
	}
	return theme
}
