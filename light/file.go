package light

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"agentd/internal/encode"
	"agentd/internal/setting"
)

const (
	// fileVersion rises only when an older release would misread the file. A new field does not need that.
	fileVersion = 2
	maxFileSize = 64 << 10
	draftSuffix = ".new"
)

var (
	errDamaged = errors.New("is damaged")
	errNewer   = errors.New("was written by a newer agentd")
)

type savedFile struct {
	Version int `json:"version"`
	Settings
}

func readFile(path string) (Settings, error) {
	file, err := os.Open(path)
	if err != nil {
		return Settings{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize))
	if err != nil {
		return Settings{}, err
	}
	saved := savedFile{Settings: Default()}
	// A field of the wrong type does not stop the decoder, so a newer file's version is still read.
	err = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &saved)
	switch {
	case saved.Version > fileVersion:
		return Settings{}, fmt.Errorf("%s %w", path, errNewer)
	case err == nil && saved.Version < 1:
		err = errors.New("it has no version")
	case err == nil:
		err = setting.OneOf("effect", &saved.Effect, Effects()...)
	}
	if err != nil {
		return Settings{}, fmt.Errorf("%s %w (%w)", path, errDamaged, err)
	}
	if saved.Version == 1 {
		// Version 1 had one brightness for everything. With both set to it, the LEDs look as they did.
		saved.GlowBrightness = saved.Brightness
	}
	return saved.Settings, nil
}

// writeFile leaves either the old file or the new one, whenever the power is cut.
func writeFile(path string, settings Settings) error {
	content := encode.JSON(savedFile{Version: fileVersion, Settings: settings})
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	draft, err := os.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	_, err = draft.Write(append(content, '\n'))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
