package setting

// Closest is the name that typed is a slip for, or "" if none is near.
func Closest(typed string, names []string) string {
	best, bestDistance := "", min(len(typed)/3+1, 3)
	for _, name := range names {
		if len(typed) > len(name)+bestDistance {
			continue
		}
		if distance := editDistance(typed, name); distance <= bestDistance {
			best, bestDistance = name, distance-1
		}
	}
	return best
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
