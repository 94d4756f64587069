// Package bench measures how well the end of a reply is found, in a family of modelled worlds, in virtual time.
package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentd/playback"
)

// Voice is the clips of one speaker.
type Voice struct {
	Name  string
	clips []clip
	// dry marks a synthesiser that leaves no room tone after its last word.
	dry bool
}

func (v Voice) String() string { return v.Name }

// Load reads the WAV files under dir. The files of each folder are one voice.
func Load(dir string) ([]Voice, error) {
	var voices []Voice
	err := filepath.WalkDir(filepath.Clean(dir)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.EqualFold(filepath.Ext(path), ".wav") {
			return err
		}
		c, err := readClip(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		name := filepath.Dir(path)
		i := slices.IndexFunc(voices, func(v Voice) bool { return v.Name == name })
		if i < 0 {
			i, voices = len(voices), append(voices, Voice{Name: name})
		}
		voices[i].clips = append(voices[i].clips, c)
		return nil
	})
	if err == nil && len(voices) == 0 {
		err = fmt.Errorf("there are no .wav files under %s", dir)
	}
	return voices, err
}

func readClip(path string) (clip, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	levels, err := playback.OpenWAV(file)
	if err != nil {
		return nil, err
	}
	var c clip
	for peak, ok := levels.Next(); ok; peak, ok = levels.Next() {
		c = append(c, peak)
	}
	if err := levels.Err(); err != nil {
		return nil, err
	}
	if _, end := c.speech(); end == 0 {
		return nil, errors.New("nothing in it is above -50 dBFS; remove it, or make it louder")
	}
	return c, nil
}
