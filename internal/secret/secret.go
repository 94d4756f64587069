// Package secret reads passwords, tokens and keys from files and systemd credentials, and keeps them out of errors.
package secret

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const maxSize = 64 << 10

// resolve finds the file that a setting names. Under systemd, a bare name is one of the unit's credentials.
func resolve(name string) string {
	if dir := os.Getenv("CREDENTIALS_DIRECTORY"); dir != "" && filepath.Base(name) == name {
		return filepath.Join(dir, name)
	}
	return name
}

// Read returns the secret in the named file, without the byte order mark and blank space that editors add.
// Its errors leave the name out, since people paste the secret itself in its place.
func Read(name string) (string, error) {
	file, err := os.Open(resolve(name))
	if err != nil {
		return "", Cause(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return "", Cause(err)
	}
	if len(content) > maxSize {
		return "", fmt.Errorf("the file is over %d KiB, too large for a secret", maxSize>>10)
	}
	value := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if value == "" {
		return "", errors.New("the file is empty")
	}
	return value, nil
}
