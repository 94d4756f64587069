package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

const (
	alsaDeviceFile = "/etc/alsa/conf.d/50-agentd.conf"
	alsaPluginFile = "/etc/alsa/conf.d/51-agentd-plugin.conf"
)

// packageRun runs a program at the top of the repository, and requires that it succeeds.
func packageRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = testbed.Root()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func packageRead(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestPackageScriptsPassShellcheck(t *testing.T) {
	t.Parallel()
	packageRun(t, "sh", "-c", "shellcheck packaging/*.sh packaging/debian/p* test/pi/image.sh test/pi/guest/bin/serial-shell test/pi/guest/bin/output-pin")
}

func TestPackageMakeInstall(t *testing.T) {
	root := t.TempDir()
	config := filepath.Join(root, "etc/agentd/agentd.yaml")
	settings := []string{"DESTDIR=" + root, "PREFIX=/opt/voice", "BIN=" + t.TempDir(), "VERSION=1.2.3"}
	packageRun(t, "make", append(settings, "install")...)
	assert.Contains(t, packageRun(t, filepath.Join(root, "opt/voice/bin/agentd"), "version"), " 1.2.3 ")
	assert.Equal(t, packageRead(t, testbed.Root(), "configs/agentd.yaml"), packageRead(t, config))
	for _, manager := range []string{"system", "user"} {
		unit := packageRead(t, root, "opt/voice/lib/systemd", manager, "agentd.service")
		assert.Contains(t, unit, "\nExecStart=/opt/voice/bin/agentd run\n")
		assert.NotContains(t, unit, "/usr/")
	}
	assert.NotContains(t, packageRead(t, root, "opt/voice/lib/systemd/user/agentd-monitor.service"), "/usr/")
	const plugin = "/opt/voice/lib/agentd/libasound_module_pcm_agentd.so"
	assert.FileExists(t, root+plugin)
	assert.Contains(t, packageRead(t, root, alsaPluginFile), plugin)
	assert.NotContains(t, packageRead(t, root, alsaPluginFile), "/usr/")
	assert.FileExists(t, root+"/opt/voice/include/agentd.h")
	assert.FileExists(t, root+"/opt/voice/share/agentd/blueprints/duck-media.yaml")
	assert.FileExists(t, root+"/opt/voice/share/doc/agentd/CHANGELOG.md")
	assert.DirExists(t, config+".d")
	requireNotices(t, root+"/opt/voice")
	// Debian's Python looks for /usr/local's modules in this folder.
	packageRun(t, "/usr/bin/python3", "-c", `import sys
sys.path.insert(0, "%s/opt/voice/lib/python%d.%d/dist-packages" % (sys.argv[1], *sys.version_info[:2]))
import agentd
assert agentd.__file__.startswith(sys.argv[1])`, root)

	require.NoError(t, os.WriteFile(config, []byte("# mine\n"), 0o644))
	packageRun(t, "make", append(settings, "install")...)
	packageRun(t, "make", append(settings, "uninstall")...)
	assert.ElementsMatch(t, []string{config, root + alsaDeviceFile}, strings.Fields(packageRun(t, "find", root, "!", "-type", "d")))
	assert.Equal(t, "# mine\n", packageRead(t, config))
}

// TestPackageLifeCycle runs the real dpkg on a scratch root. The emulated Pi does so with a running systemd.
func TestPackageLifeCycle(t *testing.T) {
	dist, root := t.TempDir(), t.TempDir()
	deb := func(version string) string {
		packageRun(t, "make", "dist", "ARCHES="+runtime.GOARCH, "VERSION="+version, "DIST="+dist)
		return filepath.Join(dist, "agentd_"+version+"_"+runtime.GOARCH+".deb")
	}
	dpkg := func(args ...string) string {
		return packageRun(t, "fakeroot", append([]string{"env", "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin",
			"dpkg", "--root", root, "--log", os.DevNull, "--force-script-chrootless", "--force-depends"}, args...)...)
	}
	packageRun(t, "mkdir", "-p", root+"/var/lib/dpkg", root+"/var/lib/agentd")
	config, enabled := root+"/etc/agentd/agentd.yaml", root+"/etc/systemd/system/multi-user.target.wants/agentd.service"

	dpkg("--install", deb("1.0.0-rc1"))
	assert.Regexp(t, `(?m)^gpio:.*:agentd\nspi:.*:agentd$`, packageRead(t, root, "etc/group"))
	assert.Regexp(t, `(?m)^audio:`, packageRead(t, root, "etc/group"))
	assert.FileExists(t, enabled)
	for _, server := range []string{"pipewire", "pulseaudio"} {
		assert.FileExists(t, root+"/etc/systemd/user/"+server+".service.wants/agentd-monitor.service")
	}
	assert.Empty(t, dpkg("--verify", "agentd"))
	assert.FileExists(t, root+alsaPluginFile)
	assert.FileExists(t, root+"/usr/lib/python3/dist-packages/agentd.py")

	require.NoError(t, os.WriteFile(config, []byte("# mine\n"), 0o644))
	dpkg("--refuse-downgrade", "--install", deb("1.0.0"))
	assert.Contains(t, packageRun(t, root+"/usr/bin/agentd", "version"), " 1.0.0 ")

	dpkg("--remove", "agentd")
	assert.NoFileExists(t, root+"/usr/bin/agentd")
	assert.Equal(t, "# mine\n", packageRead(t, config))
	assert.DirExists(t, root+"/var/lib/agentd")
	assert.FileExists(t, root+alsaDeviceFile)
	assert.NoFileExists(t, root+alsaPluginFile)

	// A password that setup did not store is the user's own. The emulated Pi purges one that it did.
	password := root + "/etc/agentd/mqtt-password"
	packageRun(t, "touch", password, root+"/etc/agentd/setup.json", root+"/etc/alsa/conf.d/99-agentd-default.conf")
	dpkg("--purge", "agentd")
	require.NoError(t, os.Remove(password))
	require.NoError(t, os.Remove(filepath.Dir(password)))
	assert.Empty(t, packageRun(t, "find", root, "-name", "*agentd*"))
}

func TestPackageForThePiZero(t *testing.T) {
	dist := t.TempDir()
	packageRun(t, "make", "dist", "ARCHES=armhf", "VERSION=1.0.0", "DIST="+dist)
	packageRun(t, "sh", "-ec", `cd "$1"; sha256sum -c SHA256SUMS; tar xf *.tar.gz; dpkg-deb -x *.deb deb
		PREFIX=/usr DESTDIR=$1/tarball agentd_*/install.sh; diff -r deb tarball; test -s agentd_*/THIRD-PARTY-NOTICES`, "sh", dist)
	requireNotices(t, dist+"/deb/usr")

	bin := filepath.Join(dist, "deb/usr/bin")
	assert.Contains(t, packageRun(t, "qemu-arm", "-cpu", "arm1176", bin+"/agentd", "version"), " 1.0.0 ")
	info, err := buildinfo.ReadFile(bin + "/agentd-rtm")
	require.NoError(t, err)
	assert.Contains(t, info.String(), "GOARM=6")

	plugin := filepath.Join(dist, "deb/usr/lib/agentd/libasound_module_pcm_agentd.so")
	assert.Regexp(t, `Tag_CPU_arch: v6\n`, packageRun(t, "readelf", "-A", plugin))

	bridge, err := elf.Open(bin + "/agentd-rtm")
	require.NoError(t, err)
	defer bridge.Close()
	i := slices.IndexFunc(bridge.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	require.GreaterOrEqual(t, i, 0)
	loader, err := io.ReadAll(bridge.Progs[i].Open())
	require.NoError(t, err)
	assert.Equal(t, "/lib/ld-linux-armhf.so.3\x00", string(loader))
}
