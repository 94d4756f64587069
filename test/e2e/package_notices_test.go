package e2e

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

// requireNotices holds an installed tree's notices against what its programs themselves say that they contain.
func requireNotices(t *testing.T, prefix string) {
	t.Helper()
	sections := map[string]string{}
	for _, section := range strings.Split(packageRead(t, prefix, "share/agentd/THIRD-PARTY-NOTICES"), "\n=== ")[1:] {
		heading, text, _ := strings.Cut(section, "\n")
		sections[heading] = text
	}

	folders := map[string]string{}
	for _, program := range []string{"agentd", "agentd-rtm"} {
		info, err := buildinfo.ReadFile(filepath.Join(prefix, "bin", program))
		require.NoError(t, err)
		// Distributions move the licence out of GOROOT, whose vendored modules have the same one.
		folders["Go's runtime and standard library "+info.GoVersion] = strings.TrimSpace(packageRun(t, "go", "env", "GOROOT")) + "/src/vendor/golang.org/x/crypto"
		for _, module := range info.Deps {
			folders[module.Path+" "+module.Version] = strings.TrimSpace(packageRun(t, "go", "list", "-m", "-f", "{{.Dir}}", module.Path))
		}
	}
	require.Len(t, sections, len(folders), "the notices name just the modules that are linked")

	notice := regexp.MustCompile(`^(LICENSE|NOTICE|PATENTS|e[dp]l-v)`)
	for heading, folder := range folders {
		files, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Contains(t, sections[heading], "LICENSE", heading)
		for _, file := range files {
			if notice.MatchString(file.Name()) {
				assert.True(t, strings.Contains(sections[heading], strings.TrimSpace(packageRead(t, folder, file.Name()))), "%s lacks %s", heading, file.Name())
			}
		}
	}
}

func TestPackageNoticesNeedALicenceForEachModule(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notices := func() (string, error) {
		cmd := exec.Command(filepath.Join(testbed.Root(), "packaging/notices.sh"), ".")
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	packageRun(t, "sh", "-ec", `cp go.mod go.sum "$1"; cd "$1"; mkdir -p lamp/font lamp/unused
		go mod edit -require example.com/lamp@v1.2.3 -replace example.com/lamp=./lamp
		echo 'module example.com/lamp' >lamp/go.mod
		echo 'package font' >lamp/font/font.go
		echo 'package main; import _ "example.com/lamp/font"' >main.go`, "sh", dir)
	output, err := notices()
	require.Error(t, err)
	assert.Contains(t, output, "example.com/lamp v1.2.3 has no licence file")

	packageRun(t, "sh", "-ec", `cd "$1"/lamp; echo of the module >COPYING; echo of the font >font/License.txt; echo not linked >unused/LICENSE`, "sh", dir)
	output, err = notices()
	require.NoError(t, err, output)
	assert.Regexp(t, `(?s)=== example.com/lamp v1.2.3\n.*of the module\n.*of the font\n`, output)
	assert.NotContains(t, output, "not linked")
}
