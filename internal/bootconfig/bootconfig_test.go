package bootconfig_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/bootconfig"
)

const (
	pi4     = "Raspberry Pi 4 Model B Rev 1.4"
	pi400   = "Raspberry Pi 400 Rev 1.0"
	cm4     = "Raspberry Pi Compute Module 4 Rev 1.1"
	pi3     = "Raspberry Pi 3 Model B Rev 1.2"
	pi3Plus = "Raspberry Pi 3 Model B Plus Rev 1.3"
	zero2   = "Raspberry Pi Zero 2 W Rev 1.0"
	zero    = "Raspberry Pi Zero W Rev 1.1"
	pi2     = "Raspberry Pi 2 Model B Rev 1.1"
	pi1     = "Raspberry Pi Model B Plus Rev 1.2"
	unknown = ""

	config = "/boot/firmware/config.txt"
)

type files map[string]string

func (f files) on(t *testing.T, model string) (root string) {
	root = t.TempDir()
	f["/sys/firmware/devicetree/base/model"] = model + "\x00"
	for path, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(root+path), 0o755))
		require.NoError(t, os.WriteFile(root+path, []byte(text), 0o644))
	}
	return root
}

func (f files) fixed(t *testing.T, name string) bool {
	root := f.on(t, name)
	model := bootconfig.FindModel(root)
	cfg, err := bootconfig.Read(root, model)
	require.NoError(t, err)
	return cfg.FixesCoreClock(model)
}

func TestWhichModelsAConfigFixes(t *testing.T) {
	all := []string{pi4, pi400, cm4, pi3, pi3Plus, zero2, zero, pi2, pi1, unknown}
	stock := []string{pi2, pi1}
	for text, want := range map[string][]string{
		"":                                             stock,
		"core_freq_fixed=1":                            all,
		"\r\n  core_freq_fixed=1 # LEDs\r\n":           all,
		"force_turbo=0x1":                              all,
		"core_freq=500\ncore_freq_min=500":             all,
		"gpu_freq=300\ngpu_freq_min=300":               all,
		"#core_freq_fixed=1":                           stock,
		"core_freq_fixed=1\ncore_freq_fixed=0":         stock,
		"core_freq_fixed=0\ncore_freq_fixed=1":         all,
		"core_freq=250":                                {pi3, pi3Plus, zero2, zero, pi2, pi1},
		"core_freq=250\ngpu_freq=500":                  {pi3, pi3Plus, zero2, zero, pi2, pi1},
		"core_freq=250\ncore_freq_min=100":             nil,
		"core_freq=500":                                nil,
		"gpu_freq=750\ncore_freq_min=500":              nil,
		"core_freq_min=500":                            {pi4, pi400, cm4, pi3, pi3Plus, zero2, zero, pi2, pi1},
		"[pi4]\ncore_freq_fixed=1":                     {pi4, pi400, cm4, pi2, pi1},
		"[cm4]\ncore_freq_fixed=1":                     {cm4, pi2, pi1},
		"[pi3+]\ncore_freq=250":                        {pi3Plus, pi2, pi1},
		"[pi0]\ncore_freq=250":                         {zero2, zero, pi2, pi1},
		"[pi5]\n[pi02]\r\ncore_freq=250":               {zero2, pi2, pi1},
		"[cm5]\ndtoverlay=x\n[all]\nforce_turbo=1":     all,
		"[none]\ncore_freq_fixed=1":                    stock,
		"force_turbo=1\n[none]\nforce_turbo=0":         all,
		"[pi4]\nforce_turbo=1\n[pi400]\nforce_turbo=0": {pi4, cm4, pi2, pi1},

		// What may not count cannot fix the clock, but can undo a fix.
		"[gpio4=1]\n[pi4]\ncore_freq_fixed=1":        stock,
		"force_turbo=1\n[0x1234abcd]\nforce_turbo=0": stock,
		"force_turbo=1\n[tryboot]\nforce_turbo=1":    all,
		"core_freq_min=500\n[HDMI:0]\ncore_freq=600": nil,
		"core_freq_fixed = 1":                        stock,
		"CORE_FREQ_FIXED=1":                          stock,
		"\ufeffcore_freq_fixed=1":                    stock,
		"\ufeff# Saved by Notepad\r\nforce_turbo=1":  all,
		"core_freq_fixed=on":                         stock,
		"force_turbo=1\n[pi5]\n[ALL]\nforce_turbo=0": stock,
	} {
		var fixed []string
		for _, model := range all {
			if (files{config: text}).fixed(t, model) {
				fixed = append(fixed, model)
			}
		}
		assert.Equal(t, want, fixed, "%q", text)
	}
}

func TestIncludes(t *testing.T) {
	for text, want := range map[string]bool{
		"include on.txt": true,
		"include missing.txt\r\ninclude nested.txt\r\n": true,
		"include on.txt\ncore_freq_fixed=0":             false,
		"[pi3]\ninclude on.txt":                         false,
		"[gpio4=1]\ninclude on.txt":                     false,
		"include pi3.txt\ncore_freq_fixed=1":            false,
		"[gpio4=1]\ninclude empty.txt\nforce_turbo=1":   false,
	} {
		assert.Equal(t, want, files{
			config: text, "/boot/firmware/on.txt": "[all]\ncore_freq_fixed=1", "/boot/firmware/nested.txt": "include on.txt",
			"/boot/firmware/pi3.txt": "[pi3]", "/boot/firmware/empty.txt": "[all]",
		}.fixed(t, pi4), "%q", text)
	}
}

func TestWhichFileIsRead(t *testing.T) {
	assert.True(t, files{"/boot/config.txt": "force_turbo=1"}.fixed(t, pi4))
	assert.False(t, files{config: "", "/boot/config.txt": "force_turbo=1"}.fixed(t, pi4))

	for want, f := range map[string]files{
		"there is no " + config: {"/boot/config.txt": "The file you are looking for has moved to /boot/firmware/config.txt\nforce_turbo=1"},
		"is a directory":        {config + "/unreadable": "", "/boot/config.txt": "force_turbo=1"},
		"includes more than 64": {config: "include config.txt"},
	} {
		_, err := bootconfig.Read(f.on(t, pi4), bootconfig.Model{})
		assert.ErrorContains(t, err, want)
	}
}

func TestChangedIsTheNewestFile(t *testing.T) {
	root := files{config: "include more.txt", "/boot/firmware/more.txt": ""}.on(t, pi4)
	newest := time.Unix(2e9, 0)
	require.NoError(t, os.Chtimes(root+"/boot/firmware/more.txt", newest, newest))
	cfg, err := bootconfig.Read(root, bootconfig.Model{})
	require.NoError(t, err)
	assert.True(t, newest.Equal(cfg.Changed))
}

func TestFindModel(t *testing.T) {
	for name, rp1 := range map[string]bool{
		"Raspberry Pi 5 Model B Rev 1.0": true, "Raspberry Pi 500 Rev 1.0": true, "Raspberry Pi Compute Module 5 Lite Rev 1.0": true,
		"Raspberry Pi Compute Module Rev 1.0": false, "Raspberry Pi 3 Model B+": false, pi4: false,
	} {
		model := bootconfig.FindModel(files{"/proc/cpuinfo": "Serial\t: 1\nModel\t\t: " + name + "\n"}.on(t, ""))
		assert.True(t, model.Known(), name)
		assert.Equal(t, rp1, model.RP1, name)
	}
	assert.False(t, bootconfig.FindModel(files{}.on(t, "Xunlong Orange Pi 5")).Known())
}
