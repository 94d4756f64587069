// Package deviceid makes a device's id from its host name, its machine id, or a file such as its serial number.
package deviceid

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"agentd/internal/lines"
)

const (
	// MaxLength is the most characters that an id may have.
	MaxLength = 64
	// MachineIDPath is where systemd keeps the machine's id.
	MachineIDPath = "/etc/machine-id"

	// applicationID is agentd's own, as machine-id(5) asks. Changing it would rename every device that uses its machine id.
	applicationID = "f19e43208b6541b2ad0fbc2be686e172"
	// hashBytes gives a fleet of 100,000 one chance in 56,000 of a shared id.
	hashBytes   = 6
	maxFileSize = 4096
)

// Safe keeps what both MQTT topics and Home Assistant's discovery allow in an id.
func Safe(id string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, id)
}

// OfHost is the id that this machine's host name gives.
func OfHost() string {
	host, _ := os.Hostname() // without one, the device is simply "agentd"
	return fromHostname(host)
}

func fromHostname(host string) string {
	if _, err := netip.ParseAddr(host); err != nil {
		host, _, _ = strings.Cut(host, ".")
	}
	return cmp.Or(Safe(host), "agentd")
}

// FromFile reads an id. That in a file named machine-id is confidential, and is hashed. Errors quote none of the file.
func FromFile(path string) (string, error) {
	text, err := read(path)
	if err != nil {
		return "", err
	}
	parse := fromText
	if filepath.Base(path) == filepath.Base(MachineIDPath) {
		parse = fromMachineID
	}
	id, err := parse(text)
	if err != nil {
		return "", fmt.Errorf("%s %w", path, err)
	}
	return id, nil
}

func read(path string) (string, error) {
	// Opening a pipe or a serial port could wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(lines.UTF8(file), maxFileSize))
	// The device tree ends a string with a NUL.
	return strings.TrimFunc(string(text), func(r rune) bool { return r == 0 || unicode.IsSpace(r) }), err
}

func fromText(text string) (string, error) {
	if mac, err := net.ParseMAC(text); err == nil && strings.Contains(text, ":") {
		text = hex.EncodeToString(mac)
	}
	switch {
	case text == "":
		return "", errors.New("is empty")
	case strings.Trim(text, "0-") == "":
		return "", errors.New("holds only zeros, as it would on other devices")
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", errors.New("is not one line of plain ASCII text")
	case len(text) > MaxLength:
		return "", fmt.Errorf("holds more than %d characters", MaxLength)
	}
	return Safe(text), nil
}

// fromMachineID gives the start of what sd_id128_get_machine_app_specific(3) would.
func fromMachineID(text string) (string, error) {
	key, err := hex.DecodeString(text)
	if err != nil || len(key) != 16 || strings.Trim(text, "0") == "" {
		return "", errors.New("holds no machine id yet")
	}
	application, _ := hex.DecodeString(applicationID)
	hash := hmac.New(sha256.New, key)
	hash.Write(application)
	return hex.EncodeToString(hash.Sum(nil)[:hashBytes]), nil
}
