package config

import (
	"fmt"
	"reflect"
	"strings"
)

// field is one key of a section.
type field struct {
	name string
	kind reflect.Type
}

type fields []field

func fieldsOf(section reflect.Type) fields {
	var all fields
	for f := range section.Fields() {
		name, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			all = append(all, fieldsOf(f.Type)...)
		case name != "" && name != "-":
			all = append(all, field{name, f.Type})
		}
	}
	return all
}

func (all fields) find(name string) (field, bool) {
	for _, f := range all {
		if f.name == name {
			return f, true
		}
	}
	return field{}, false
}

func (all fields) String() string {
	names := make([]string, len(all))
	for i, f := range all {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}

// suggest says what to write instead of an unknown key.
func suggest(typed string, known fields) string {
	best, bestDistance := "", len(typed)/3+1
	for _, f := range known {
		if distance := editDistance(typed, f.name); distance <= min(bestDistance, 3) {
			best, bestDistance = f.name, distance-1
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "check its indentation, or use one of " + known.String()
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
