package daemon

import (
	"cmp"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/systemd"
)

// listen opens the daemon's sockets, with the one that the config names first.
// The socket that systemd passed is served too, since that is where clients without a config look.
func listen(path string) ([]socket.Listener, error) {
	activated, err := systemd.Listener()
	if err != nil {
		return nil, err
	}
	monitors, err := systemd.MonitorListener()
	if err != nil {
		return nil, err
	}

	var listeners []socket.Listener
	if activated == nil || path != "" && path != activated.Addr().String() {
		path = cmp.Or(path, socket.DefaultPath())
		own, err := socket.Listen(path)
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, socket.Listener{Listener: own})
		if path == socket.SystemPath && monitors == nil {
			monitors = listenForAudioGroup()
		}
	}
	if activated != nil {
		listeners = append(listeners, socket.Listener{Listener: activated})
	}
	if monitors != nil {
		listeners = append(listeners, socket.Listener{Listener: monitors, LevelsOnly: true})
	}
	return listeners, nil
}

// listenForAudioGroup opens the monitor socket on a system without systemd. It gives nil unless the daemon may write to /run.
func listenForAudioGroup() net.Listener {
	listener, err := socket.Listen(socket.MonitorPath)
	if err != nil {
		return nil
	}
	if audio, err := user.LookupGroup("audio"); err == nil {
		gid, _ := strconv.Atoi(audio.Gid)
		_ = os.Chown(socket.MonitorPath, -1, gid) // without it, the daemon's own group can still connect
	}
	return listener
}

// announceConfig puts a link to the config beside each socket for apps, until withdraw is called.
// Without the links, `agentd check` only falls back to the usual file, so failures are ignored.
func announceConfig(listeners []socket.Listener, file string) (withdraw func()) {
	target, _ := filepath.Abs(cmp.Or(file, config.Path("")))
	var links []string
	for _, listener := range listeners {
		if !listener.LevelsOnly {
			link := config.LinkBeside(listener.Addr().String())
			_ = os.Remove(link)
			_ = os.Symlink(target, link)
			links = append(links, link)
		}
	}
	return func() {
		for _, link := range links {
			_ = os.Remove(link)
		}
	}
}
