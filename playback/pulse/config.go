package pulse

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"

	"agentd/internal/setting"
	"agentd/playback"
	"agentd/protocol/problem"
)

const (
	systemSocket = "/run/pulse/native"
	defaultPort  = "4713"
	cookieSize   = 256
)

// Config chooses the server and the streams to follow. The zero Config follows every application on every sink.
type Config struct {
	// Server is written as PULSE_SERVER is, and overrides it.
	Server string `yaml:"server"`
	// Sink is a name from `pactl list short sinks`.
	Sink string `yaml:"sink"`
	// Application is a stream's application.name, application.process.binary or node.name, in any letter case.
	Application string `yaml:"application"`
}

// Validate refuses values that no server could accept.
func (c *Config) Validate() error {
	c.Server, c.Sink, c.Application = strings.TrimSpace(c.Server), strings.TrimSpace(c.Sink), strings.TrimSpace(c.Application)
	for server := range strings.FieldsSeq(c.Server) {
		if network, _ := parseServer(server); network == "unix" && !strings.Contains(server, "/") {
			return setting.Errorf("server", "%q is not a socket's path; write it like unix:/run/user/1000/pulse/native", server)
		}
	}
	if strings.ContainsFunc(c.Sink, func(r rune) bool { return r <= ' ' }) {
		return setting.Errorf("sink", "%q is not a sink's name; take one from `pactl list short sinks`", c.Sink)
	}
	return nil
}

// Tolerates reports whether err is only the absence of a server or an output, where the config never asked for one.
func (c *Config) Tolerates(choice playback.Monitor, err error) bool {
	absent := errors.Is(err, problem.NoSoundServer) || errors.Is(err, problem.SoundServerHungUp) || errors.Is(err, problem.NoSink)
	return absent && choice == playback.Auto && *c == Config{}
}

// servers lists the addresses to try, in libpulse's order.
func (c *Config) servers() []string {
	if named := strings.Fields(cmp.Or(c.Server, os.Getenv("PULSE_SERVER"))); len(named) > 0 {
		return named
	}
	if dir := os.Getenv("PULSE_RUNTIME_PATH"); dir != "" {
		return []string{filepath.Join(dir, "native"), systemSocket}
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		return []string{filepath.Join(dir, "pulse/native"), systemSocket}
	}
	return []string{systemSocket}
}

func parseServer(server string) (network, address string) {
	if _, rest, found := strings.Cut(server, "}"); found && server[0] == '{' {
		server = rest // The braces hold a machine id.
	}
	network, address, _ = strings.Cut(server, ":")
	switch {
	case strings.HasPrefix(server, "/"):
		return "unix", server
	case network == "unix":
		return network, address
	case network != "tcp" && network != "tcp4" && network != "tcp6":
		network, address = "tcp", server
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), defaultPort)
	}
	return network, address
}

// cookie is the user's shared secret. Without one, a local server still accepts its own user, and PipeWire anyone.
func cookie() []byte {
	path := os.Getenv("PULSE_COOKIE")
	if dir, err := os.UserConfigDir(); path == "" && err == nil {
		path = filepath.Join(dir, "pulse/cookie")
	}
	if secret, err := os.ReadFile(path); err == nil && len(secret) == cookieSize {
		return secret
	}
	return make([]byte, cookieSize)
}
