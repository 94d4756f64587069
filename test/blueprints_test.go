package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// blueprint has the keys that ours use, each of which Home Assistant's schema allows.
type blueprint struct {
	Blueprint struct {
		Name, Description, Domain string
		HomeAssistant             struct {
			MinVersion string `yaml:"min_version"`
		}
		Input map[string]struct {
			Name, Description string
			Default           yaml.Node
			Selector          map[string]yaml.Node
		}
	}
	Mode                         string
	MaxExceeded                  string `yaml:"max_exceeded"`
	Variables, Triggers, Actions yaml.Node
}

func inputsUsed(used map[string]bool, nodes ...*yaml.Node) {
	for _, node := range nodes {
		if node.Tag == "!input" {
			used[node.Value] = true
		}
		inputsUsed(used, node.Content...)
	}
}

func TestBlueprintsUseExactlyTheInputsThatTheyDeclare(t *testing.T) {
	paths, _ := filepath.Glob("../blueprints/*.yaml")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		decoder := yaml.NewDecoder(file)
		decoder.KnownFields(true)
		var b blueprint
		require.NoError(t, decoder.Decode(&b), path)
		file.Close()

		assert.Equal(t, "automation", b.Blueprint.Domain, path)
		assert.Regexp(t, `^\d+\.\d+\.\d+$`, b.Blueprint.HomeAssistant.MinVersion, path)
		declared, used := map[string]bool{}, map[string]bool{}
		for name, input := range b.Blueprint.Input {
			declared[name] = true
			assert.Len(t, input.Selector, 1, "%s: %s", path, name)
		}
		inputsUsed(used, &b.Variables, &b.Triggers, &b.Actions)
		assert.Equal(t, declared, used, path)
	}
}
