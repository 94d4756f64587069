package configs_test

import (
	"fmt"
	"io/fs"

	"agentd/configs"
)

func Example() {
	names, _ := fs.Glob(configs.Presets, "boards/respeaker-?mic.yaml")
	fmt.Println(names)
	// Output: [boards/respeaker-2mic.yaml boards/respeaker-4mic.yaml boards/respeaker-6mic.yaml]
}
