package testbed

import (
	"bytes"
	"compress/zlib"
	_ "embed"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

//go:embed testdata/agora.c
var agoraSource string

// AgoraTarget is a processor that agentd-rtm and the stand-in library can be built for.
type AgoraTarget struct {
	Name     string
	compiler string
	goEnv    []string
	ldflags  string
	emulator string
}

// The targets. Those for ARM run under qemu-user.
var (
	AgoraNative = AgoraTarget{Name: "native", compiler: "gcc"}
	AgoraARM64  = AgoraTarget{
		Name: "arm64", compiler: "aarch64-linux-gnu-gcc", goEnv: []string{"GOARCH=arm64"},
		emulator: "qemu-aarch64 -L /usr/aarch64-linux-gnu",
	}
	AgoraARMv6 = AgoraTarget{
		Name: "armv6", compiler: "arm-linux-gnueabihf-gcc", goEnv: []string{"GOARCH=arm", "GOARM=6"},
		ldflags: "-I /lib/ld-linux-armhf.so.3", emulator: "qemu-arm -L /usr/arm-linux-gnueabihf",
	}
)

// BuildBridge puts an agentd-rtm that runs on this machine into dir: beside agentd, or on PATH.
func (target AgoraTarget) BuildBridge(dir string) error {
	path := filepath.Join(dir, "agentd-rtm")
	if target.emulator != "" {
		script := fmt.Sprintf("#!/bin/sh\nexec %s \"$0.%s\" \"$@\"\n", target.emulator, target.Name)
		if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
			return err
		}
		path += "." + target.Name
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags", target.ldflags, "-o", path, "agentd/cmd/agentd-rtm")
	build.Env = append(append(os.Environ(), "CGO_ENABLED=0"), target.goEnv...)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building agentd-rtm: %w\n%s", err, output)
	}
	return nil
}

func (a *Agora) compile(name string, flags ...string) string {
	a.t.Helper()
	path := filepath.Join(a.dir, name)
	cloud := fmt.Sprintf("-DCLOUD=%q", a.listener.Addr())
	compile := exec.Command(a.target.compiler, append(flags, cloud, "-Wall", "-shared", "-fPIC", "-pthread", "-o", path, "-x", "c", "-")...)
	compile.Stdin = strings.NewReader(agoraSource)
	output, err := compile.CombinedOutput()
	require.NoError(a.t, err, "%s", output)
	return path
}

// OldLibrary builds a library from before agora_rtm_subscribe.
func (a *Agora) OldLibrary() string {
	a.t.Helper()
	return a.compile("libagora-old.so", "-DTOO_OLD")
}

// SplitLibrary builds a library that needs a second one from the same folder, and returns both.
func (a *Agora) SplitLibrary() (library, needed string) {
	a.t.Helper()
	needed = a.compile("libneeded.so")
	return a.compile("libagora-split.so", "-L", a.dir, "-Wl,--no-as-needed", "-lneeded"), needed
}

// AgoraToken returns an unsigned token with the layout of Agora's AccessToken2.
func AgoraToken(t testing.TB, issued time.Time, life time.Duration) string {
	t.Helper()
	var content []byte
	for _, field := range []string{strings.Repeat("s", 32), AgoraAppID} {
		content = append(binary.LittleEndian.AppendUint16(content, uint16(len(field))), field...)
	}
	for _, field := range []int64{issued.Unix(), int64(life.Seconds()), time.Now().UnixNano()} { // the last is the salt
		content = binary.LittleEndian.AppendUint32(content, uint32(field))
	}
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, err := packer.Write(content)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	return "007" + base64.StdEncoding.EncodeToString(packed.Bytes())
}
