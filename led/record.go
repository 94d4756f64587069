package led

import (
	"os"
	"strings"
)

const (
	bootIDFile   = "/proc/sys/kernel/random/boot_id"
	recordFolder = "/run/agentd/"
)

// record keeps a value for later processes of this boot, if the folder can be written.
func (h host) record(name, value string) {
	_ = os.WriteFile(h.Root+recordFolder+name, []byte(h.read(bootIDFile)+" "+value), 0o644)
}

// recorded returns what was recorded during this boot, or "".
func (h host) recorded(name string) string {
	if value, ok := strings.CutPrefix(h.read(recordFolder+name), h.read(bootIDFile)+" "); ok {
		return value
	}
	return ""
}
