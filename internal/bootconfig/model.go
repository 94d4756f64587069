package bootconfig

import (
	"os"
	"regexp"
	"strings"
)

// Model is a kind of Raspberry Pi. The zero value is any other computer, or a Pi that does not say which it is.
type Model struct {
	// CoreMHz and IdleCoreMHz are the defaults of core_freq and core_freq_min.
	CoreMHz, IdleCoreMHz int
	// RP1 is set where the header's buses are on that chip, which has clocks of its own.
	RP1 bool

	// filters are the sections of config.txt that apply, such as pi4.
	filters []string
}

// models is in the order of trial. The numbers and filters are those of Raspberry Pi's documentation of config.txt.
var models = []struct {
	// pattern matches what follows "Raspberry Pi " in the model's name.
	pattern, filters string
	core, idleCore   int
}{
	{`500`, "pi5 pi500", 910, 500},
	{`5`, "pi5", 910, 500},
	{`Compute Module 5`, "pi5 cm5", 910, 500},
	{`400`, "pi4 pi400", 500, 200},
	{`4`, "pi4", 500, 200},
	{`Compute Module 4S`, "pi4 cm4s", 500, 200},
	{`Compute Module 4`, "pi4 cm4", 500, 200},
	{`3 Model [AB]( Plus|\+)`, "pi3 pi3+", 400, 250},
	{`3`, "pi3", 400, 250},
	{`Compute Module 3( Plus|\+)`, "pi3 pi3+ cm3+", 400, 250},
	{`Compute Module 3`, "pi3 cm3", 400, 250},
	{`Zero 2`, "pi0 pi0w pi02", 400, 250},
	{`Zero W`, "pi0 pi0w", 400, 250},
	{`Zero`, "pi0", 400, 250},
	{`2`, "pi2", 250, 250},
	{`Model [AB]`, "pi1", 250, 250},
	{`Compute Module( Rev|\W*$)`, "pi1 cm1", 250, 250},
}

// FindModel asks the kernel under root which Pi this is.
func FindModel(root string) Model {
	// A container hides the device tree, but Raspberry Pi's kernel also puts the name in cpuinfo.
	for _, path := range []string{"/sys/firmware/devicetree/base/model", "/proc/cpuinfo"} {
		text, _ := os.ReadFile(root + path)
		_, name, _ := strings.Cut(string(text), "Raspberry Pi ")
		for _, m := range models {
			if name != "" && regexp.MustCompile("^"+m.pattern).MatchString(name) {
				filters := strings.Fields(m.filters)
				return Model{CoreMHz: m.core, IdleCoreMHz: m.idleCore, RP1: filters[0] == "pi5", filters: filters}
			}
		}
	}
	return Model{}
}

// Known reports whether this is a Pi that has been recognised.
func (m Model) Known() bool { return m.filters != nil }
