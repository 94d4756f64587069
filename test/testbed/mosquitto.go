package testbed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Mosquitto is a real broker on a free loopback port. It keeps nothing across a restart.
type Mosquitto struct {
	// URL is tcp://127.0.0.1:port.
	URL string
	// Address is 127.0.0.1:port.
	Address string

	t       testing.TB
	dir     string
	process *exec.Cmd
}

// StartMosquitto runs a broker until the test ends. Settings are extra lines for mosquitto.conf.
func StartMosquitto(t testing.TB, settings ...string) *Mosquitto {
	t.Helper()
	m := NewMosquitto(t, settings...)
	m.Restart()
	return m
}

// NewMosquitto picks a broker's port but leaves it stopped until Restart.
func NewMosquitto(t testing.TB, settings ...string) *Mosquitto {
	t.Helper()
	m := &Mosquitto{t: t, dir: t.TempDir(), Address: ReserveAddress(t)}
	m.URL = "tcp://" + m.Address
	host, port, err := net.SplitHostPort(m.Address)
	require.NoError(t, err)
	// Started by root, Mosquitto would otherwise become a user who cannot read the test's files.
	me, err := user.Current()
	require.NoError(t, err)
	lines := append([]string{
		"user " + me.Username, "allow_anonymous true", "max_queued_messages 1000000", "listener " + port + " " + host,
	}, settings...)
	require.NoError(t, os.WriteFile(m.file("conf"), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	t.Cleanup(m.Kill)
	return m
}

// ReserveAddress returns a loopback address that refuses connections until a server listens on it.
// The port stays bound until the test ends, so the kernel gives it to no one else while that server is down.
func ReserveAddress(t testing.TB) string {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	t.Cleanup(func() { syscall.Close(socket) })
	require.NoError(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	require.NoError(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

// Restart kills the broker if it runs, starts it on the same port, and waits until it listens.
func (m *Mosquitto) Restart() {
	m.t.Helper()
	m.Kill()
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto" // Debian keeps it off an ordinary user's PATH.
	}
	log, err := os.Create(m.file("log"))
	require.NoError(m.t, err)
	defer log.Close()
	process := exec.Command(program, "-c", m.file("conf"))
	process.Stdout, process.Stderr = log, log
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(m.t, process.Start(), "install the mosquitto package")
	m.process = process
	Until(m.t, func() bool { return strings.Contains(m.Log(), " running") }, func() string { return "for mosquitto:\n" + m.Log() })
}

// Kill ends the broker with SIGKILL.
func (m *Mosquitto) Kill() {
	if m.process != nil {
		_ = m.process.Process.Kill() // It may have ended by itself.
		_ = m.process.Wait()
		m.process = nil
	}
}

// Freeze stops the broker with SIGSTOP: the kernel still accepts connections, and nothing answers.
func (m *Mosquitto) Freeze() {
	m.t.Helper()
	require.NoError(m.t, m.process.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(m.process.Process.Pid, nil, syscall.WUNTRACED, nil)
	require.NoError(m.t, err)
}

// Thaw lets a frozen broker go on.
func (m *Mosquitto) Thaw() {
	m.t.Helper()
	require.NoError(m.t, m.process.Process.Signal(syscall.SIGCONT))
}

// Log returns what the broker has logged since it last started.
func (m *Mosquitto) Log() string {
	m.t.Helper()
	log, err := os.ReadFile(m.file("log"))
	require.NoError(m.t, err)
	return string(log)
}

func (m *Mosquitto) file(extension string) string {
	return filepath.Join(m.dir, "mosquitto."+extension)
}

// MosquittoLogin returns the settings that make a broker accept this user only.
func MosquittoLogin(t testing.TB, username, password string) []string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "passwords")
	output, err := exec.Command("mosquitto_passwd", "-c", "-b", file, username, password).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return []string{"allow_anonymous false", "password_file " + file}
}

// MosquittoTLS returns the settings for a second, encrypted listener, and its URL.
// With a clientCA, it wants a client certificate signed by that.
func MosquittoTLS(t testing.TB, server, clientCA *Certificate) (settings []string, url string) {
	t.Helper()
	address := ReserveAddress(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	settings = []string{"listener " + port + " " + host, "certfile " + server.CertFile, "keyfile " + server.KeyFile}
	if clientCA != nil {
		settings = append(settings, "cafile "+clientCA.CertFile, "require_certificate true")
	}
	return settings, "mqtts://" + address
}
