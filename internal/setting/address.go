package setting

import (
	"net"
	"strconv"
	"strings"
)

// IsPort reports whether text is a number from 1 to 65535.
func IsPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port != 0
}

// CheckIP refuses a mistyped IP address, which would otherwise be looked up as a name.
func CheckIP(key, host string) error {
	if strings.Trim(host, ".0123456789") == "" && net.ParseIP(host) == nil {
		return Errorf(key, "this is not an IP address; write four numbers from 0 to 255 with no leading zeros, as in 192.168.1.10")
	}
	return nil
}
