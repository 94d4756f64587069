//go:build pi

package pi

import (
	"encoding/base64"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	image = "../../.cache/pi"
	// The options after the first two turn off work that is slow under emulation.
	kernelOptions = "console=ttyAMA0 quiet mitigations=off init_on_alloc=0 cryptomgr.notests audit=0"
	// patience bounds every wait. Emulation on a busy machine is slow, so nothing is timed by this machine's clock.
	patience = 10 * time.Minute
)

// board is a running emulated Pi.
type board struct {
	// console is where the user pi is logged in. shell runs scripts as root, and monitor is QEMU's.
	console, shell, monitor *port
	// screen is QEMU's log of the console, read as it grows.
	screen *os.File
}

// boot starts a Pi from a fresh SD card, with the files of a folder added to the user's home.
func boot(t *testing.T, files string) *board {
	dir := t.TempDir()
	card := filepath.Join(dir, "card")
	host(t, `cp --sparse=always "$1" "$2"; cd "$3"
		for file in *; do echo "write $file /home/pi/$file"; done | /sbin/debugfs -w -f - "$2"`, image+"/card", card, files)

	console, shell, monitor := listen(t, dir+"/c"), listen(t, dir+"/s"), listen(t, dir+"/m")
	// With -icount, the guest's clock advances by 1 ns an instruction, and skips to its next timer when idle.
	// However busy this machine is, the guest is then a Pi of about the real speed, whose audio does not underrun.
	qemu := exec.Command("qemu-system-aarch64", "-M", "raspi3b", "-icount", "shift=0,sleep=off", "-nic", "none", "-display", "none",
		"-kernel", image+"/kernel", "-dtb", image+"/board.dtb", "-initrd", image+"/initramfs", "-append", kernelOptions,
		"-drive", "if=sd,format=raw,cache=unsafe,file="+card,
		"-chardev", "socket,id=console,path="+console.Addr().String()+",logfile="+dir+"/console.log", "-serial", "chardev:console",
		"-serial", "unix:"+shell.Addr().String(), "-monitor", "unix:"+monitor.Addr().String())
	qemu.Stderr = os.Stderr
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, qemu.Start())
	t.Cleanup(func() {
		_ = qemu.Process.Kill()
		_ = qemu.Wait()
		if t.Failed() {
			log, _ := os.ReadFile(dir + "/console.log")
			t.Logf("console:\n%s", log)
		}
	})

	b := &board{console: accept(t, console), shell: accept(t, shell), monitor: accept(t, monitor)}
	// QEMU stops the guest while its console is not read.
	go func() { _, _ = io.Copy(io.Discard, b.console.conn) }()
	var err error
	b.screen, err = os.Open(dir + "/console.log")
	require.NoError(t, err)
	t.Cleanup(func() { b.screen.Close() })
	b.awaitBoot(t)
	return b
}

func (b *board) awaitBoot(t *testing.T) {
	t.Helper()
	b.shell.readUntil(t, "ready")
	b.converse(t, nil)
	// Raspberry Pi OS has this second name for the header's chip.
	b.run(t, "udevadm settle; ln -s gpiochip0 /dev/gpiochip4")
}

// reboot resets the board, which keeps nothing but its SD card.
func (b *board) reboot(t *testing.T) {
	t.Helper()
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	before := b.run(t, bootID)
	b.console.writeLine(t, "exec sudo systemctl reboot")
	b.awaitBoot(t)
	require.NotEqual(t, before, b.run(t, bootID))
}

// try runs a script as root in the guest. The script stops at its first failing command.
func (b *board) try(t *testing.T, script string) (output string, ok bool) {
	t.Helper()
	b.start(t, script)
	return b.finish(t)
}

// start and finish are the two halves of try, for watching the pins in between.
func (b *board) start(t *testing.T, script string) {
	t.Helper()
	b.shell.writeLine(t, base64.StdEncoding.EncodeToString([]byte(script)))
}

func (b *board) finish(t *testing.T) (output string, ok bool) {
	t.Helper()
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

// refuse is try for a script that must fail.
func (b *board) refuse(t *testing.T, script string) string {
	t.Helper()
	output, ok := b.try(t, script)
	require.False(t, ok, "this should fail: %s\n%s", script, output)
	return output
}

// await repeats a script until it succeeds.
func (b *board) await(t *testing.T, script string) {
	t.Helper()
	eventually(t, func() (string, bool) {
		// The guest's clock runs fastest while it idles.
		output, ok := b.try(t, script)
		if !ok {
			time.Sleep(200 * time.Millisecond)
		}
		return script + "\n" + output, ok
	})
}

// eventually polls on the test's own goroutine, so that the condition may fail the test.
func eventually(t *testing.T, condition func() (seen string, ok bool)) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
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
