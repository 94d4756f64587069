//go:build pi

package pitest

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	image = "../.cache/pi"
	// The options after the first two turn off work that is slow under emulation.
	kernelOptions = "console=ttyAMA0 quiet mitigations=off init_on_alloc=0 cryptomgr.notests audit=0"
	// patience bounds every wait. Emulation on a busy machine is slow, and no test times anything.
	patience = 3 * time.Minute
	// levelRegister is GPLEV0 of the BCM2837: one bit for each of GPIO 0 to 31.
	levelRegister = "3f200034"
)

// board is a running emulated Pi.
type board struct {
	shell, monitor *port
}

// boot starts the Pi, with the contents of the folder extra added to its root.
func boot(t *testing.T, extra string) *board {
	dir := t.TempDir()
	initrd, console := filepath.Join(dir, "initrd"), filepath.Join(dir, "console")
	host(t, `(cat "$1"; cd "$2"; find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0) >"$3"`, image+"/root.cpio", extra, initrd)

	shell, monitor := listen(t, filepath.Join(dir, "s")), listen(t, filepath.Join(dir, "m"))
	qemu := exec.Command("qemu-system-aarch64", "-M", "raspi3b", "-nic", "none", "-display", "none",
		"-kernel", image+"/kernel", "-dtb", image+"/board.dtb", "-initrd", initrd, "-append", kernelOptions,
		"-serial", "file:"+console, "-serial", "unix:"+shell.Addr().String(), "-monitor", "unix:"+monitor.Addr().String())
	qemu.Stderr = os.Stderr
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, qemu.Start())
	t.Cleanup(func() {
		_ = qemu.Process.Kill()
		_ = qemu.Wait()
		if t.Failed() {
			log, _ := os.ReadFile(console)
			t.Logf("console:\n%s", log)
		}
	})

	b := &board{shell: accept(t, shell), monitor: accept(t, monitor)}
	b.shell.readUntil(t, "ready")
	b.run(t, "udevadm settle")
	return b
}

// try runs a script as root in the guest. The script stops at its first failing command.
func (b *board) try(t *testing.T, script string) (output string, ok bool) {
	t.Helper()
	b.shell.writeLine(t, base64.StdEncoding.EncodeToString([]byte(script)))
	status, encoded, _ := strings.Cut(b.shell.readUntil(t, "exit "), " ")
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	return strings.TrimSpace(string(decoded)), status == "0"
}

// run is try for a script that must succeed.
func (b *board) run(t *testing.T, script string) string {
	t.Helper()
	output, ok := b.try(t, script)
	require.True(t, ok, "%s\n%s", script, output)
	return output
}

// await repeats a script until it succeeds.
func (b *board) await(t *testing.T, script string) {
	t.Helper()
	eventually(t, func() (string, bool) {
		output, ok := b.try(t, script)
		return script + "\n" + output, ok
	})
}

// high returns those of the pins that are high.
func (b *board) high(t *testing.T, pins ...int) []int {
	t.Helper()
	b.monitor.writeLine(t, "xp /1wx 0x"+levelRegister)
	levels, err := strconv.ParseUint(b.monitor.readUntil(t, levelRegister+": "), 0, 32)
	require.NoError(t, err)
	var high []int
	for _, pin := range pins {
		if levels>>pin&1 == 1 {
			high = append(high, pin)
		}
	}
	return high
}

// port is a line-by-line connection to QEMU.
type port struct {
	conn  net.Conn
	lines *bufio.Reader
}

func listen(t *testing.T, path string) *net.UnixListener {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func accept(t *testing.T, listener *net.UnixListener) *port {
	require.NoError(t, listener.SetDeadline(time.Now().Add(patience)))
	conn, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return &port{conn: conn, lines: bufio.NewReader(conn)}
}

func (p *port) writeLine(t *testing.T, line string) {
	t.Helper()
	_, err := fmt.Fprintln(p.conn, line)
	require.NoError(t, err)
}

// readUntil returns the rest of the next line that holds the marker.
func (p *port) readUntil(t *testing.T, marker string) string {
	t.Helper()
	require.NoError(t, p.conn.SetReadDeadline(time.Now().Add(patience)))
	for {
		line, err := p.lines.ReadString('\n')
		require.NoError(t, err, "waiting for %q", marker)
		if _, rest, found := strings.Cut(line, marker); found {
			return strings.TrimRight(rest, "\r\n")
		}
	}
}

// eventually polls on the test's own goroutine, so that the condition may fail the test.
func eventually(t *testing.T, condition func() (seen string, ok bool)) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		seen, ok := condition()
		if ok {
			return
		}
		require.True(t, time.Now().Before(deadline), "gave up waiting; last saw: %s", seen)
	}
}

// host runs a script outside the guest.
func host(t *testing.T, script string, args ...string) {
	t.Helper()
	output, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
}
