//go:build pi

package pitest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// findFiles lists what was installed, and the links that enable the units.
const findFiles = "find /etc/systemd /usr -name '*agentd*'"

func deb(version string) string { return "/opt/agentd_" + version + "_arm64.deb" }

func install(t *testing.T, b *board) {
	b.run(t, "dpkg -i "+deb(firstVersion))
	b.run(t, "systemctl is-active agentd; systemctl is-enabled agentd; systemctl is-enabled agentd.socket")
	assert.Contains(t, b.run(t, "agentd version"), firstVersion)

	process := "/proc/" + b.property(t, "MainPID")
	assert.Equal(t, "agentd", b.run(t, "stat -c %U "+process))
	assert.Regexp(t, `(?s)CapBnd:\t0{16}\n.*NoNewPrivs:\t1\nSeccomp:\t2\n`, b.run(t, "cat "+process+"/status"))

	assert.Equal(t, "660 agentd", b.run(t, "stat -c '%a %G' /run/agentd/agentd.sock"))
	assert.Contains(t, b.refuse(t, asUser+"agentd status"), "agentd group")
	b.run(t, "usermod -aG agentd pi")
	b.run(t, asUser+"agentd status")
}

func upgrade(t *testing.T, b *board) {
	const identify = "stat -c %i /run/agentd/agentd.sock; md5sum /etc/agentd/agentd.yaml"
	b.configure(t, lampsConfig)
	before := b.run(t, identify)
	b.run(t, "dpkg -i "+deb(nextVersion))
	assert.Equal(t, before, b.run(t, identify))
	assert.Regexp(t, `"version": *"`+nextVersion+`"`, b.run(t, "agentd status --json"))
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
}

func removeAndPurge(t *testing.T, b *board) {
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)
	b.run(t, "dpkg --remove agentd")
	assert.Empty(t, b.lamps(t))
	b.run(t, "test ! -e /usr/bin/agentd; test ! -e /run/agentd/agentd.sock; grep GPIO17 /etc/agentd/agentd.yaml")

	b.run(t, "dpkg -i "+deb(nextVersion)+"\n"+send("thinking", true))
	b.awaitLamps(t, thinkingPin)

	b.run(t, "dpkg --purge agentd")
	assert.Empty(t, b.run(t, findFiles+"; find /etc /var/lib /run -maxdepth 1 -name agentd"))
}

func tarball(t *testing.T, b *board) {
	const name = "agentd_" + nextVersion + "_arm64"
	b.run(t, write("/etc/agentd/agentd.yaml", lampsConfig)+"cd /tmp; tar xf /opt/"+name+".tar.gz; "+name+"/install.sh")
	assert.Equal(t, "/usr/local/bin/agentd", b.run(t, "readlink /proc/"+b.property(t, "MainPID")+"/exe"))
	b.run(t, send("listening", true))
	b.awaitLamps(t, listeningPin)

	b.run(t, "/tmp/"+name+"/install.sh uninstall")
	assert.Empty(t, b.lamps(t))
	assert.Empty(t, b.run(t, findFiles))
	b.run(t, "grep GPIO17 /etc/agentd/agentd.yaml")
}
