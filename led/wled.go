package led

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

const (
	lookupTimeout = 5 * time.Second
	// addressLife is how old an address may be before a packet starts a new lookup.
	addressLife = 30 * time.Second
	// probeWait outlasts the three seconds in which the kernel gives up on a silent neighbour.
	probeWait = 3500 * time.Millisecond
)

var hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*$`)

func validateWLED(c *Config) error {
	if c.Host = strings.ToLower(strings.TrimSpace(c.Host)); c.Host == "" {
		return setting.Errorf("host", "the wled driver needs one; add WLED's name or address, such as host: wled.local")
	}
	name, port := splitWLED(c.Host)
	switch {
	case !setting.IsPort(port) || setting.IsOff(name) || !hostName.MatchString(name) && net.ParseIP(name) == nil:
		return setting.Errorf("host", "this is not a name or an address; write it like wled.local, 192.168.1.50 or wled.local:21324, without http://")
	case port == "80":
		return setting.Errorf("host", "80 is the port of WLED's web page; leave it out, and agentd sends to the realtime port, %s", driver.WLEDPort)
	}
	return cmp.Or(setting.CheckIP("host", name), validateCount(c), validateCurrent(c))
}

func splitWLED(host string) (name, port string) {
	if name, port, err := net.SplitHostPort(host); err == nil {
		return name, port
	}
	return host, driver.WLEDPort
}

func openWLED(d *device, c *Config) (Strip, error) {
	conn, err := d.host.dialWLED(context.Background(), c.Host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	link := &wledLink{
		redial:   func() (*net.UDPConn, error) { return d.host.dialWLED(ctx, c.Host) },
		lookedUp: time.Now(), conn: conn,
	}
	wled := driver.NewWLED(link, c.Count)
	d.refresh, d.silent = driver.WLEDRefresh, true
	d.rest = func() {
		if wled.Held() {
			wled.Release()
		}
	}
	d.onClose(func() {
		// After a crash, the strip is held by a process that has gone.
		wled.Release()
		cancel()
		link.close()
	})
	return c.capped(wled), nil
}

// checkWLED sends a packet that shows nothing, and waits for the network to refuse it. WLED itself never answers.
func checkWLED(h host, c *Config) error {
	conn, err := h.dialWLED(context.Background(), c.Host)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte(driver.WLEDProbe))
	if err = cmp.Or(err, conn.SetReadDeadline(time.Now().Add(probeWait))); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return problem.WLEDUnreachable.With(c.Host, err.Error())
	}
	return nil
}

func (h host) dialWLED(ctx context.Context, host string) (*net.UDPConn, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	name, port := splitWLED(host)
	addresses, err := h.lookup(ctx, name)
	if err != nil {
		return nil, problem.WLEDName.With(name, err.Error())
	}
	// Most builds of WLED listen only on IPv4, and UDP would not show that nothing listens on the IPv6 address.
	first := max(0, slices.IndexFunc(addresses, func(address string) bool { return !strings.Contains(address, ":") }))
	dialer := net.Dialer{Control: reportUnreachable}
	conn, err := dialer.DialContext(ctx, "udp", net.JoinHostPort(addresses[first], port))
	if err != nil {
		return nil, problem.WLEDUnreachable.With(host, err.Error())
	}
	return conn.(*net.UDPConn), nil
}

// reportUnreachable makes a socket fail when its host has gone, and not only when the port is closed.
func reportUnreachable(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_RECVERR, 1) })
}

// wledLink sends packets to wherever a name points. It looks the name up again only while it is in use,
// and never makes a packet wait for that.
type wledLink struct {
	redial   func() (*net.UDPConn, error)
	lookedUp time.Time
	lookups  sync.WaitGroup
	// conn belongs to Write, which takes over the one that a lookup has left in next.
	conn *net.UDPConn
	next atomic.Pointer[net.UDPConn]
}

func (l *wledLink) Write(packet []byte) (int, error) {
	if conn := l.next.Swap(nil); conn != nil {
		l.conn.Close()
		l.conn = conn
	}
	n, err := l.conn.Write(packet)
	if time.Since(l.lookedUp) > addressLife {
		l.lookedUp = time.Now()
		l.lookups.Go(func() {
			// If the lookup fails, the old address is the best guess.
			if conn, err := l.redial(); err == nil {
				l.next.Store(conn)
			}
		})
	}
	return n, err
}

func (l *wledLink) close() {
	l.lookups.Wait()
	l.conn.Close()
	if conn := l.next.Load(); conn != nil {
		conn.Close()
	}
}
