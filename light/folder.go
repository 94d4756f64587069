package light

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// WhyNotSaved says why this system has no place for settings in dir, or "" if it has one.
// A folder that only has the wrong owner or mode is a mistake and no choice, so that is left for a write to report.
func WhyNotSaved(dir string) string {
	dir = filepath.Clean(dir)
	nearest := dir
	info, err := os.Stat(nearest)
	for isMissing(err) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	var volume unix.Statfs_t
	switch {
	case err != nil:
	case unix.Statfs(nearest, &volume) == nil && volume.Flags&unix.ST_RDONLY != 0:
		return "the file system is read-only"
	case nearest != dir && (!info.IsDir() || unix.Access(nearest, unix.W_OK) != nil):
		return "it is missing, and cannot be made"
	}
	return ""
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }

// isRefusal reports whether a write will fail the same way until a person changes something.
func isRefusal(err error) bool { return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) }
