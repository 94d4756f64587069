package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentd/internal/setting"
	"agentd/internal/yamlfile"
)

// settleNulls deals with each key that has null or nothing after it, where YAML's "no change" is not what its writer meant.
func (l layers) settleNulls(file yamlfile.File) error {
	for key, value := range file.All() {
		switch blank := value.Value == ""; {
		case value.ShortTag() != "!!null":
		case key == "mqtt.broker" && (blank || len(l) == 0):
			return setting.Errorf(key, "it has no value; write `broker: off` to turn MQTT off, or an address, as in `broker: localhost`")
		case blank && strings.HasPrefix(key, "sources.") && strings.Count(key, ".") == 1:
			// A source that is named counts as on, instead of silently off.
			*value = yaml.Node{Kind: yaml.MappingNode, Line: value.Line}
		case blank && l.word(key) != "":
			return setting.Errorf(key, "it has no value, and an earlier file sets it; write null to go back to the default, or remove the line")
		case !blank && !l.sets(key) && slices.Contains(controlSections(), strings.TrimSuffix(key, ".pin")):
			// With nothing to take back, null can only be aimed at the board's control.
			removePin(key, value)
		}
	}
	return nil
}

func removePin(key string, value *yaml.Node) {
	pin := yaml.Node{Kind: yaml.ScalarNode, Value: "none", Line: value.Line}
	if strings.HasSuffix(key, ".pin") {
		*value = pin
		return
	}
	*value = yaml.Node{Kind: yaml.MappingNode, Line: pin.Line, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "pin", Line: pin.Line}, &pin}}
}
