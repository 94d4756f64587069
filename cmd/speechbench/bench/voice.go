// Package bench measures how well the end of a reply is found, on modelled conversations in virtual time.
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

// audible is the level of the last frame that counts as speech: -50 dBFS.
const audible = 0.00316

// closerFrames is the longest that a clip may sound for and be a short closing sentence.
const closerFrames = 100

// clip is the peak of each 10 ms of a recording.
type clip []float32

// span is the first frame of speech and the one after the last. They are equal if there is none.
func (c clip) span() (start, end int) {
	for end = len(c); end > 0 && c[end-1] <= audible; {
		end--
	}
	return max(0, slices.IndexFunc(c, func(peak float32) bool { return peak > audible })), end
}

// Voice is the clips of one speaker.
type Voice struct {
	Name  string
	clips []clip
}

// closers are the voice's short clips, or else the last half second of speech in each of its clips.
func (v Voice) closers() []clip {
	var short, cut []clip
	for _, c := range v.clips {
		start, end := c.span()
		if end-start <= closerFrames {
			short = append(short, c)
		}
		cut = append(cut, c[max(0, end-closerFrames/2):])
	}
	if len(short) == 0 {
		return cut
	}
	return short
}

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
	if _, end := c.span(); end == 0 {
		return nil, errors.New("nothing in it is above -50 dBFS; remove it, or make it louder")
	}
	return c, nil
}
