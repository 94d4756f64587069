package mqtt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/mqtt"
	"agentd/test/testbed"
)

func check(t *testing.T, cfg mqtt.Config) (code string) {
	t.Helper()
	require.NoError(t, cfg.Validate())
	if _, err := mqtt.Check(t.Context(), cfg, "kitchen"); err != nil {
		problem := health.AsProblem(err)
		assert.NotEmpty(t, problem.Fix)
		t.Log(err)
		return problem.Code
	}
	return "ok"
}

func TestLogins(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "ada", "s3#c/r@t")...)
	for name, c := range map[string]struct{ url, username, passwordFile, want string }{
		"a file from Notepad": {broker.URL, "ada", writeFile(t, "\ufeffs3#c/r@t\r\n"), "ok"},
		"pasted in the URL":   {"mqtt://ada:s3#c/r@t@" + broker.Address, "", "", "ok"},
		"escaped in the URL":  {"mqtt://ada:s3%23c%2Fr%40t@" + broker.Address, "", "", "ok"},
		"wrong":               {broker.URL, "ada", writeFile(t, "other"), "bad_login"},
		"none":                {broker.URL, "", "", "login_required"},
		"no file":             {broker.URL, "ada", filepath.Join(t.TempDir(), "missing"), "unreadable_file"},
		"an empty file":       {broker.URL, "ada", writeFile(t, "\n"), "unreadable_file"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := configFor(c.url)
			cfg.Username, cfg.PasswordFile = c.username, c.passwordFile
			assert.Equal(t, c.want, check(t, cfg))
		})
	}
}

func TestAPasswordCanBeACredential(t *testing.T) {
	broker := testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "ada", "right")...)
	dir, name := filepath.Split(writeFile(t, "right"))
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	cfg := configFor(broker.URL)
	cfg.Username, cfg.PasswordFile = "ada", name
	assert.Equal(t, "ok", check(t, cfg))
}

func TestACorrectedPasswordNeedsNoRestart(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "ada", "right")...)
	cfg := configFor(broker.URL)
	cfg.Username, cfg.PasswordFile = "ada", writeFile(t, "wrong")
	r := start(t, cfg, ring())
	r.awaitProblem("bad_login")
	require.NoError(t, os.WriteFile(cfg.PasswordFile, []byte("right"), 0o600))
	r.awaitHealthy()
}

func TestAPasswordInTheURLIsNeverShown(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "ada", "right")...)
	r := start(t, configFor("mqtt://ada:hunter2@"+broker.Address), ring())
	problem := r.awaitProblem("bad_login")
	assert.NotContains(t, fmt.Sprint(problem, r.Status(), r.log.String()), "hunter2")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	ca, stranger := testbed.NewCA(t), testbed.NewCA(t)
	server, client := ca.Issue("127.0.0.1", time.Hour), ca.Issue("kitchen", time.Hour)
	trust := mqtt.TLSFiles{CAFile: ca.CertFile}
	present := func(c *testbed.Certificate) mqtt.TLSFiles {
		return mqtt.TLSFiles{CAFile: ca.CertFile, CertFile: c.CertFile, KeyFile: c.KeyFile}
	}
	for name, c := range map[string]struct {
		server, clientCA *testbed.Certificate
		files            mqtt.TLSFiles
		want             string
	}{
		"a private CA":            {server, nil, trust, "ok"},
		"a client certificate":    {server, ca, present(client), "ok"},
		"no CA":                   {server, nil, mqtt.TLSFiles{}, "untrusted_certificate"},
		"another CA":              {server, nil, mqtt.TLSFiles{CAFile: stranger.CertFile}, "untrusted_certificate"},
		"a key for a CA":          {server, nil, mqtt.TLSFiles{CAFile: ca.KeyFile}, "bad_ca_file"},
		"another name":            {ca.Issue("broker.example", time.Hour), nil, trust, "wrong_certificate_name"},
		"expired":                 {ca.Issue("127.0.0.1", -time.Hour), nil, trust, "certificate_out_of_date"},
		"no client certificate":   {server, ca, trust, "client_certificate_required"},
		"a stranger's":            {server, ca, present(stranger.Issue("kitchen", time.Hour)), "client_certificate_refused"},
		"an expired client":       {server, ca, present(ca.Issue("kitchen", -time.Hour)), "client_certificate_refused"},
		"another certificate key": {server, ca, mqtt.TLSFiles{CertFile: client.CertFile, KeyFile: server.KeyFile}, "bad_key_pair"},
	} {
		t.Run(name, func(t *testing.T) {
			settings, url := testbed.MosquittoTLS(t, c.server, c.clientCA)
			testbed.StartMosquitto(t, settings...)
			cfg := configFor(url)
			cfg.TLS = c.files
			assert.Equal(t, c.want, check(t, cfg))
		})
	}
}

func TestTheWrongKindOfPortIsNamed(t *testing.T) {
	t.Parallel()
	settings, secureURL := testbed.MosquittoTLS(t, testbed.NewCA(t).Issue("127.0.0.1", time.Hour), nil)
	broker := testbed.StartMosquitto(t, settings...)

	_, err := mqtt.Check(t.Context(), configFor(strings.Replace(secureURL, "mqtts", "tcp", 1)), "kitchen")
	require.ErrorContains(t, err, "start mqtt.broker with mqtts://")
	_, err = mqtt.Check(t.Context(), configFor("mqtts://"+broker.Address), "kitchen")
	require.ErrorContains(t, err, "use its TLS port")
}

func TestAnAccessListThatDropsMessagesIsReported(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, "acl_file "+writeFile(t, "topic readwrite other/#\n"))
	r := start(t, configFor(broker.URL), ring())
	assert.Equal(t, "not_allowed", check(t, configFor(broker.URL)))
	assert.Contains(t, r.awaitProblem("not_allowed").Fix, "agentd/kitchen/#")
}

func TestABrokerThatHangsUpOnAForbiddenTopicIsReported(t *testing.T) {
	t.Parallel()
	link := newLink(t, testbed.StartMosquitto(t).Address)
	link.forbid("components")
	r := start(t, configFor(link.url), ring())
	r.awaitProblem("not_allowed")
	link.mend()
	r.awaitHealthy()
}

func TestAnAccessListWithoutHomeAssistantStopsNothingElse(t *testing.T) {
	t.Parallel()
	broker := testbed.StartMosquitto(t, "log_type all", "acl_file "+writeFile(t, "topic readwrite agentd/#\n"))
	subscriber := broker.Subscribe("#")
	r := start(t, configFor(broker.URL), ring())
	require.Eventually(t, func() bool { return strings.Contains(broker.Log(), "Denied PUBLISH") }, patience, glance)
	r.step(1)
	subscriber.Await(eventTopic, numbered(1))
	assert.Zero(t, r.Status().Reconnects)
}
