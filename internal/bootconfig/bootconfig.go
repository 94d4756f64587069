// Package bootconfig reads the numbers that a Raspberry Pi's firmware takes from config.txt.
package bootconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Paths lists the places of config.txt. Where the first exists, the second is only a note that points to it.
func Paths() []string { return []string{"/boot/firmware/config.txt", "/boot/config.txt"} }

// maxIncludes ends a loop of files that include each other.
const maxIncludes = 64

// Config is config.txt and the files that it includes, as one model sees them.
type Config struct {
	// Path is where config.txt is.
	Path string
	// Changed is when the newest of the files was last written.
	Changed time.Time

	values map[string][]int
}

// Values lists what a setting may be, with 0 for not set. There are several where a line may or may not have
// counted, as under [gpio4=1], or with a spelling that the firmware may not accept.
func (c *Config) Values(name string) []int {
	if values, ok := c.values[name]; ok {
		return values
	}
	return []int{0}
}

// Read finds config.txt under root, and reads it for a model, which is the zero Model if it is not known.
func Read(root string, model Model) (*Config, error) {
	for _, path := range Paths() {
		text, err := os.ReadFile(root + path)
		if errors.Is(err, fs.ErrNotExist) || strings.Contains(string(text), "has moved to /boot/firmware") {
			continue
		}
		r := reader{Config: Config{Path: path, values: map[string][]int{}}, folder: root + filepath.Dir(path), model: model}
		return &r.Config, r.read(filepath.Base(path))
	}
	return nil, fmt.Errorf("there is no %s", Paths()[0])
}

// match says whether lines count. Of two filters, the greater decides.
type match int

const (
	yes match = iota
	maybe
	no
)

type reader struct {
	Config
	folder   string
	model    Model
	includes int
	// A model's filter replaces the last model's, and holds together with filters of other kinds.
	modelFilter, otherFilters match
	// inclusion is whether the file now being read counts.
	inclusion match
}

func (r *reader) read(name string) error {
	path := filepath.Join(r.folder, name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		// The firmware skips a missing include.
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if info != nil && info.ModTime().After(r.Changed) {
		r.Changed = info.ModTime()
	}
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		counts := max(r.modelFilter, r.otherFilters, r.inclusion)
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "["):
			r.filter(strings.Trim(line, "[]"))
		case counts == no:
		case len(words) == 2 && words[0] == "include":
			if err := r.include(words[1], counts); err != nil {
				return err
			}
		default:
			r.set(line, counts)
		}
	}
	return nil
}

func (r *reader) include(name string, counts match) error {
	if r.includes++; r.includes > maxIncludes {
		return fmt.Errorf("%s includes more than %d files", r.Path, maxIncludes)
	}
	outer := r.inclusion
	r.inclusion = counts
	err := r.read(name)
	r.inclusion = outer
	if counts == maybe {
		// The file's filters may not have been read at all.
		r.modelFilter, r.otherFilters = yes, maybe
	}
	return err
}

var modelFilter = regexp.MustCompile(`^(pi|cm)\d\w*\+?$`)

func (r *reader) filter(name string) {
	switch isModel := modelFilter.MatchString(name); {
	case name == "all":
		r.modelFilter, r.otherFilters = yes, yes
	case name == "none":
		r.otherFilters = no
	case isModel && r.model.filters != nil:
		r.modelFilter = no
		if slices.Contains(r.model.filters, name) {
			r.modelFilter = yes
		}
		// It is not documented whether a model's filter ends [none].
		r.otherFilters = min(r.otherFilters, maybe)
	case strings.EqualFold(name, "all") || modelFilter.MatchString(strings.ToLower(name)):
		r.modelFilter, r.otherFilters = maybe, min(r.otherFilters, maybe)
	default:
		r.otherFilters = maybe
	}
}

func (r *reader) set(line string, counts match) {
	plain := strings.ToLower(strings.Join(strings.Fields(strings.TrimPrefix(line, "\ufeff")), ""))
	name, text, _ := strings.Cut(plain, "=")
	value, err := strconv.ParseInt(text, 0, 32)
	switch {
	case err == nil && counts == yes && plain == line:
		r.values[name] = []int{int(value)}
	case !slices.Contains(r.Values(name), int(value)):
		r.values[name] = append(r.Values(name), int(value))
	}
}
