package led

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/configs"
	"agentd/internal/setting"
)

// Boards lists the names of the board presets.
func Boards() []string { return presetNames("boards") }

// Themes lists the names of the built-in themes.
func Themes() []string { return presetNames("themes") }

func presetNames(folder string) []string {
	files, _ := configs.Presets.ReadDir(folder)
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	return names
}

// IsFile reports whether the name of a board or a theme is a file's path.
func IsFile(name string) bool {
	extension := strings.ToLower(path.Ext(strings.TrimSpace(name)))
	return strings.Contains(name, "/") || extension == ".yaml" || extension == ".yml"
}

// loadPreset reads the built-in preset that the setting key names.
func loadPreset[T any](folder, key string, name *string) (preset T, err error) {
	if err := setting.OneOf(key, name, presetNames(folder)...); err != nil {
		return preset, err
	}
	file, err := configs.Presets.Open(path.Join(folder, *name+".yaml"))
	if err != nil {
		return preset, err
	}
	defer file.Close()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	err = decoder.Decode(&preset)
	return preset, err
}

func fill[T comparable](setting *T, preset T) { *setting = cmp.Or(*setting, preset) }
