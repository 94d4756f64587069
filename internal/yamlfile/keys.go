package yamlfile

import (
	"fmt"
	"reflect"
	"strings"
)

// Keys lists the keys of a section, and the type of each one's value.
func Keys(section reflect.Type) (names []string, types []reflect.Type) {
	for _, field := range reflect.VisibleFields(section) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			names = append(names, name)
			types = append(types, field.Type)
		}
	}
	return names, types
}

// suggest says what to write instead of an unknown key.
func suggest(typed string, known []string) string {
	best, bestDistance := "", len(typed)/3+1
	for _, name := range known {
		if distance := editDistance(typed, name); distance <= min(bestDistance, 3) {
			best, bestDistance = name, distance-1
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "check its indentation, or use one of " + strings.Join(known, ", ")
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
