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
	// Name is a built-in theme's, or a file's path.
	Name string `yaml:"name"`
	// File is what that file holds. Whoever reads the config reads it.
	File *Theme `yaml:"-"`
	// board has the board's changes, which lie between the named theme and these.
	board *Theme

	Idle      Look `yaml:"idle"`
	Listening Look `yaml:"listening"`
	Thinking  Look `yaml:"thinking"`
	Speaking  Look `yaml:"speaking"`
	Muted     Look `yaml:"muted"`
	Offline   Look `yaml:"offline"`
	Error     Look `yaml:"error"`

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

// over returns t with what it leaves out taken from base, which is a whole theme.
func (t Theme) over(base Theme) Theme {
	presets := base.looks()
	for i, look := range t.looks() {
		*look.Look = look.over(*presets[i].Look)
	}
	own := t.Notices
	t.Notices = maps.Clone(base.Notices)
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

// layers returns the built-in theme at the bottom of t, and the changes to it from the lowest up.
func (t *Theme) layers() (base Theme, changes []*Theme, err error) {
	fill(&t.Name, "default")
	name := &t.Name
	if IsFile(t.Name) && t.File != nil {
		name, changes = new(cmp.Or(t.File.Name, "default")), append(changes, t.File)
	}
	if t.board != nil {
		changes = append(changes, t.board)
	}
	base, err = loadPreset[Theme]("themes", "name", name)
	return base, append(changes, t), err
}

// merged returns the theme that t names, with t's changes.
func (t Theme) merged() (Theme, error) {
	merged, changes, err := t.layers()
	if err != nil {
		return Theme{}, err
	}
	for _, layer := range changes {
		merged = layer.over(merged)
	}
	return merged, nil
}

// Validate refuses a look that cannot be drawn, or that could be taken for listening or muted.
func (t *Theme) Validate() error {
	merged, changes, err := t.layers()
	if err != nil {
		return err
	}
	final, _ := t.merged()
	for _, layer := range changes {
		merged = layer.over(merged)
		if err := layer.validateChanges(&merged, final.Listening, final.Muted); err != nil {
			return err
		}
	}
	return nil
}

// validateChanges takes t over the layers below it, and the looks of listening and muted once all layers are in.
func (t *Theme) validateChanges(merged *Theme, listening, muted Look) error {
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
		if err := checkUnreserved(own.Color, listening, muted); err != nil && own.kind != stateKind {
			return setting.Errorf(own.key+".color", "%v", err)
		}
		if err := own.avoids(listening, muted); err != nil {
			return setting.Under(own.key, err)
		}
	}
	return t.validateNotices(merged, listening, muted)
}

func (t *Theme) validateNotices(merged *Theme, listening, muted Look) error {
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
		if err := cmp.Or(own.validate(indicatorKind, merged.Notices[lower]), own.avoids(listening, muted)); err != nil {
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
