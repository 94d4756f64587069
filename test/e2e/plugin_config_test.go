package e2e

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

// pluginPlays requires that aplay's sound on a device reaches a file unchanged.
func pluginPlays(t *testing.T, alsa *testbed.ALSA, device, file string) {
	t.Helper()
	noise, want := pluginNoise(t, 31998)
	want = append(want, 0, 0) // aplay fills its last period with silence
	_ = os.Remove(filepath.Join(alsa.Dir, file))
	result := alsa.Run("aplay", "-q", "-D", device, "-t", "raw", "-f", "S16_LE", "-r", "16000", "-F", "50000", "-B", "200000", noise)
	require.Equal(t, testbed.Result{}, result)
	assert.True(t, bytes.Equal(want, alsa.Read(file)), device)
}

func pluginRouted(t *testing.T, definition string) pluginRig {
	listener := testbed.Listen(t, "")
	alsa := testbed.NewALSA(t, listener.Socket, definition)
	alsa.Install("route-default.conf", "99-agentd-default.conf")
	alsa.Install("route-plughw.conf", "99-agentd-plughw.conf")
	return pluginRig{alsa, listener}
}

func TestPluginRouteKeepsWhatTheUserHad(t *testing.T) {
	const card = `pcm.!hw { @args [ CARD DEV ] @args.CARD { type string default 0 } @args.DEV { type string default 0 }
		type file slave.pcm null file { @func concat strings [ "$DIR/card" $CARD $DEV ] } }
		pcm.!plughw { @args [ CARD DEV ] @args.CARD { type string default 0 } @args.DEV { type string default 0 }
		type plug slave.pcm { @func concat strings [ "hw:" $CARD "," $DEV ] } }
		`
	for name, c := range map[string]struct{ asoundrc, device, file string }{
		"default in asound.conf":       {"", "default", "played.raw"},
		"default in .asoundrc":         {`pcm.!default { type plug slave.pcm "hw:3" }`, "default", "card30"},
		"an alias with arguments":      {`pcm.!default "hw:2,1"`, "default", "card21"},
		"arguments through an alias":   {`pcm.!default hw`, "default:1", "card10"},
		"plughw with arguments":        {"", "plughw:1,2", "card12"},
		"plughw with named arguments":  {"", "plughw:CARD=x,DEV=4", "cardx4"},
		"through the plugin thrice":    {`pcm.!default { type plug slave.pcm "plughw:1,0" }`, "agentd", "card10"},
		"a slave that the user chose":  {`pcm.agentd.slave.pcm "hw:5"`, "agentd", "card50"},
		"behind ALSA's own conversion": {"", "plug:agentd", "played.raw"},
	} {
		t.Run(name, func(t *testing.T) {
			r := pluginRouted(t, pluginRecorder)
			r.Write(".asoundrc", card+c.asoundrc)
			pluginPlays(t, r.ALSA, c.device, c.file)
			r.AwaitGone()
			assert.Equal(t, []string{"ready", "opened", "levels", "closed"}, r.Signs())
			assert.Len(t, r.Levels(), 100)
		})
	}
}

// This machine has no card, so ALSA's complaint shows which one it was asked for.
func TestPluginRouteKeepsALSAsOwnDefinitions(t *testing.T) {
	r := pluginRouted(t, "null")
	r.Write("asound.conf", "")
	for _, device := range []string{"default:nosuchcard", "plughw:nosuchcard,0"} {
		result := r.Run("aplay", "-D", device, "/dev/null")
		assert.Regexp(t, `(cannot find card|Cannot get card index for) '?nosuchcard`, result.Stderr)
	}
}

func TestPluginNeverHearsCapture(t *testing.T) {
	noise, want := pluginNoise(t, 16000)
	r := pluginRouted(t, `{ type asym playback.pcm null capture.pcm { type file slave.pcm null file /dev/null infile "`+noise+`" } }`)
	record := []string{"-q", "-t", "raw", "-f", "S16_LE", "-r", "8000", "-d", "1"}
	result := r.Run("arecord", record...)
	assert.True(t, result.Stdout == string(want), result.Stderr)

	result = r.Run("arecord", append(record, "-D", "agentd")...)
	assert.Equal(t, 1, result.Exit)
	assert.Contains(t, result.Stderr, "the device agentd is for playback only")
	assert.Empty(t, r.Lines())
}

func TestPluginThatPlaysToItselfSaysSo(t *testing.T) {
	result := pluginRouted(t, `{ type asym playback.pcm "agentd" }`).Run("aplay", "/dev/null")
	assert.Equal(t, 1, result.Exit)
	assert.Contains(t, result.Stderr, "plays to itself")
}

func TestPluginRemovalLeavesTheSoundPlaying(t *testing.T) {
	r := pluginRouted(t, pluginRecorder)
	require.NoError(t, os.Remove(filepath.Join(r.Dir, "conf.d/51-agentd-plugin.conf")))
	pluginPlays(t, r.ALSA, "agentd", "played.raw")
	pluginPlays(t, r.ALSA, "default", "played.raw")

	require.NoError(t, os.Remove(filepath.Join(r.Dir, "conf.d/50-agentd.conf"))) // as a purge does
	pluginPlays(t, r.ALSA, "default", "played.raw")
	assert.Empty(t, r.Lines())
}

func TestPluginLeavesTheReleasedSnippetWorking(t *testing.T) {
	listener := testbed.Listen(t, "")
	alsa := testbed.NewALSA(t, listener.Socket, pluginRecorder)
	alsa.Write(".asoundrc", `pcm.agentd {
		type file
		slave.pcm "default"
		format "raw"
		file "|agentd tap --rate %r --channels %c --format %f; exec cat >/dev/null"
		hint.description "Speaker, heard by agentd"
	}`)
	pluginPlays(t, alsa, "agentd", "played.raw")
	listener.AwaitGone()
	assert.Len(t, listener.Levels(), 100)
}

func TestPluginBuildsForEachArchitecture(t *testing.T) {
	for arch, machine := range map[string]elf.Machine{"arm64": elf.EM_AARCH64, "armhf": elf.EM_ARM} {
		dir := t.TempDir()
		out, err := exec.Command(filepath.Join(testbed.Root(), "packaging/plugin.sh"), arch, dir).CombinedOutput()
		require.NoError(t, err, "%s", out)
		path := filepath.Join(dir, testbed.PluginFile)
		library, err := elf.Open(path)
		require.NoError(t, err)
		defer library.Close()
		assert.Equal(t, machine, library.Machine)

		symbols, err := library.ImportedSymbols()
		require.NoError(t, err)
		assert.Contains(t, symbols, elf.ImportedSymbol{Name: "snd_pcm_hw_params_get_rate_min", Version: "ALSA_0.9.0rc4", Library: "libasound.so.2"})
		for _, symbol := range symbols {
			old := slices.Contains([]string{"GLIBC_2.4", "GLIBC_2.8", "GLIBC_2.17", "GCC_3.5"}, symbol.Version)
			assert.True(t, old || strings.HasPrefix(symbol.Version, "ALSA_0.9"), "%s needs %v", arch, symbol)
		}
		if arch == "armhf" {
			// The linker gives the library the highest architecture of anything in it.
			attributes, err := exec.Command("readelf", "-A", path).Output()
			require.NoError(t, err)
			for _, want := range []string{"Tag_CPU_arch: v6\n", "Tag_FP_arch: VFPv2\n", "Tag_ABI_VFP_args: VFP registers\n"} {
				assert.Contains(t, string(attributes), want)
			}
		}
	}
}
