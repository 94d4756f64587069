// Package lookup finds the addresses of hosts, those under .local included.
package lookup

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"time"
)

const (
	avahiSocket = "/run/avahi-daemon/socket"
	// A host that is there answers at once, and Avahi would wait five seconds for one that is not.
	avahiTimeout = 1800 * time.Millisecond
)

// Host returns a host's addresses. Go's resolver knows no mDNS, so a name like homeassistant.local
// is also put to Avahi, as the C library would.
func Host(ctx context.Context, host string) ([]string, error) {
	if strings.HasSuffix(host, ".local") {
		if address, ok := askAvahi(ctx, avahiSocket, host); ok {
			return []string{address}, nil
		}
	}
	return net.DefaultResolver.LookupHost(ctx, host)
}

func askAvahi(ctx context.Context, socket, host string) (address string, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, avahiTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return "", false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	fmt.Fprintf(conn, "RESOLVE-HOSTNAME-IPV4 %s\n", host)
	answer := bufio.NewScanner(conn)
	answer.Scan()
	// Success is "+ interface protocol name address".
	if fields := strings.Fields(answer.Text()); len(fields) == 5 && fields[0] == "+" {
		return fields[4], true
	}
	return "", false
}
