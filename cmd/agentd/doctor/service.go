package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"agentd/cmd/agentd/client"
	"agentd/daemon/config"
	"agentd/daemon/socket"
	"agentd/internal/retry"
	"agentd/internal/version"
	"agentd/protocol"
	"agentd/protocol/problem"
)

// startupWait is how long a daemon that has just started, perhaps because doctor connected, gets to find its problems.
const startupWait = time.Second

// service is the daemon, as far as doctor could reach it.
type service struct {
	// status is zero unless the daemon answered.
	status protocol.Status
	err    error
	socket string
	// system is true if the system service's socket took the connection, whether or not a daemon answered.
	system bool
}

func contact(ctx context.Context, path string) service {
	svc := ask(ctx, path)
	if svc.running() && svc.status.UptimeS == 0 && retry.Sleep(ctx, startupWait) {
		return ask(ctx, path)
	}
	return svc
}

func ask(ctx context.Context, path string) service {
	conn, err := socket.Dial(path)
	if err != nil {
		return service{err: err}
	}
	defer conn.Close()
	svc := service{socket: conn.RemoteAddr().String()}
	svc.system = svc.socket == socket.SystemPath
	var answer bytes.Buffer
	if svc.err = client.Status(ctx, conn, true, &answer); svc.err == nil {
		svc.err = json.Unmarshal(answer.Bytes(), &svc.status)
	}
	return svc
}

func (s service) running() bool { return s.err == nil }

// isUserUnit guesses from the user's config where no socket tells.
func (s service) isUserUnit() bool {
	if s.socket != "" {
		return !s.system && s.socket == socket.DefaultPath()
	}
	return os.Geteuid() != 0 && config.UserPath() != ""
}

// systemctl is the command that does something to this service.
func (s service) systemctl(verb string) string {
	if s.isUserUnit() {
		return "systemctl --user " + verb + " agentd"
	}
	return "sudo systemctl " + verb + " agentd"
}

// journal is the command that shows this service's log.
func (s service) journal() string {
	if s.isUserUnit() {
		return "journalctl --user-unit agentd -n 30"
	}
	return "sudo journalctl -u agentd -n 30"
}

func (s service) result() result {
	r := result{name: "daemon", summary: fmt.Sprintf("%s on %s, %s", s.status.Version, s.socket, s.status.State.State)}
	dial, _ := errors.AsType[*net.OpError](s.err)
	switch {
	case s.running() && s.status.Version != version.Version:
		r.warn(problem.OtherVersion.With(s.status.Version, version.Version, s.systemctl("restart")))
	case s.running():
	case s.socket != "":
		r.fail(problem.DaemonSilent.With(s.socket, s.systemctl("restart"), s.journal()))
	case errors.Is(s.err, fs.ErrPermission):
		r.fail(problem.SocketDenied.With(dial.Addr.String()))
	default:
		r.fail(problem.DaemonStopped.With(dial.Error(), s.systemctl("enable --now")))
	}
	return r
}
