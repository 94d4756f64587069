package setup

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/daemon/config"
	"agentd/test/testbed"
)

// password has what a URL, YAML and a shell each treat specially.
const password = `p@ss/w%41rd #"$x:?`

func newLoginRig(t *testing.T) *rig {
	r := newRig(t)
	r.host.localBroker = testbed.StartMosquitto(t, testbed.MosquittoLogin(t, "me", password)...).URL
	return r
}

func (r *rig) requireCredential() {
	assert.Equal(r.t, "-rw-------"+password+"\n", r.files()[passwordPath])
	assert.Contains(r.t, r.read(credentialDropIn), "[Service]\nLoadCredential=mqtt-password:/etc/agentd/mqtt-password\n")
	assert.Equal(r.t, "mqtt-password", r.config().MQTT.PasswordFile)
	assert.Equal(r.t, "me", r.config().MQTT.Username)
	for name, content := range r.files() {
		assert.True(r.t, name == passwordPath || !strings.Contains(content, "p@ss"), name)
	}
}

func TestALocalBrokerIsFound(t *testing.T) {
	r := newRig(t)
	r.host.localBroker = testbed.StartMosquitto(t).URL
	r.yes(Options{})
	assert.Equal(t, r.host.localBroker, r.config().MQTT.Broker)
}

func TestABrokerReplacesHoweverTheOldOneWasWritten(t *testing.T) {
	for _, old := range []string{"mqtt: off\n", "mqtt:\n  host: old\n  port: 1\n"} {
		r := newRig(t)
		broker := testbed.StartMosquitto(t).URL
		r.write(config.DefaultPath, old)
		r.yes(Options{Broker: broker})
		assert.Equal(t, broker, r.config().MQTT.Broker, old)
	}
}

func TestALoginIsTriedBeforeItIsStored(t *testing.T) {
	r := newLoginRig(t)
	r.refuses(Options{Yes: true}, "wants a login; give the right --username and --password-file, or --broker off")
	wrong := r.withLogin("wrong")
	wrong.Yes, wrong.NoTest = true, true
	r.refuses(wrong, "refused the user name or password")

	assert.NotContains(t, r.yes(r.withLogin("\ufeff"+password+"\r\n")), "p@ss")
	r.requireCredential()
	assert.Contains(t, r.files()[recordPath], "-rw-------")

	for _, again := range []Options{{}, r.withLogin(password)} {
		output := r.yes(again)
		assert.Contains(t, output, "Nothing to change.")
		assert.NotContains(t, output, "MQTT could not be tried")
	}
}

func TestANewPasswordRestartsTheDaemon(t *testing.T) {
	r := newRig(t)
	r.yes(r.withLogin("old"))
	r.yes(r.withLogin("new"))
	assert.Equal(t, []string{"systemctl restart agentd.service"}, r.ran)
}

func TestABrokerThatCannotBeReached(t *testing.T) {
	r := newRig(t)
	r.refuses(Options{Yes: true, Broker: r.host.localBroker}, "refused the connection; correct --broker, or give --no-test")

	url := strings.Replace(r.host.localBroker, "://", "://me:secret@", 1)
	r.write(config.DefaultPath, "mqtt:\n  broker: "+url+"\n")
	output := r.yes(Options{})
	assert.Equal(t, url, r.config().MQTT.Broker, "an outage does not turn MQTT off")
	assert.Contains(t, output, "MQTT could not be tried")
	assert.NotContains(t, output, "secret")
}

func TestAPasswordIsTypedUnseen(t *testing.T) {
	r := newLoginRig(t)
	options := Options{Board: none, Source: sourceLVA, Route: none}
	term, done := r.converse(t.Context(), options)
	term.Await("which wants a login")
	term.Answer("Which MQTT broker", "http://127.0.0.1:1")
	term.Await("this kind of URL is not supported")
	for _, typed := range []string{"wrong", password} {
		term.Answer("Which MQTT broker", "")
		term.Answer("What is the user name?", "me")
		term.AwaitEcho(false)
		term.Answer("What is the password?", typed)
	}
	term.Answer("Go ahead?", "")
	require.NoError(t, <-done)
	assert.Contains(t, term.Screen.String(), "refused the user name or password")
	assert.NotContains(t, term.Screen.String(), "p@ss")
	r.requireCredential()
}

func TestCtrlCAtThePasswordRestoresTheEcho(t *testing.T) {
	r := newLoginRig(t)
	ctx, interrupt := context.WithCancel(t.Context())
	term, done := r.converse(ctx, Options{Board: none, Source: sourceLVA, Route: none, Broker: r.host.localBroker, Username: "me"})
	term.AwaitEcho(false)
	interrupt()
	assert.ErrorIs(t, <-done, errStopped)
	term.AwaitEcho(true)
}
