package mqtt

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"agentd/internal/health"
)

// The codes of an outage, which may end at any moment. Every other failure waits for a person.
const (
	codeNoHost      = "unknown_host"
	codeRefused     = "refused"
	codeUnreachable = "unreachable"
	codeHung        = "not_answering"
	codeLost        = "connection_lost"
	codeHungUp      = "hung_up"
)

func isOutage(err error) bool {
	switch health.AsProblem(err).Code {
	case codeNoHost, codeRefused, codeUnreachable, codeHung, codeLost, codeHungUp:
		return true
	}
	return false
}

func (e endpoint) problem(code, what, fix string) *health.Problem {
	return &health.Problem{Code: code, Message: fmt.Sprintf("the broker at %s %s", e, what), Fix: fix}
}

func (e endpoint) explainDial(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return e.problem(codeNoHost, "has a name that does not resolve",
			"correct mqtt.broker; a .local name needs Avahi (sudo apt install avahi-daemon)")
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return e.problem(codeRefused, "refused the connection",
			`start it (sudo systemctl start mosquitto), or set mqtt.broker to your broker, or to "" to turn MQTT off`)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err // The rest has a port number that changes with every attempt.
	}
	return e.problem(codeUnreachable, fmt.Sprintf("cannot be reached (%v)", err), "check the network and mqtt.broker")
}

// explainHandshake names what went wrong between the TCP connection and the broker's welcome.
func (e endpoint) explainHandshake(err error, c *credentials) error {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e.explainCertificate(failure.Err)
	}

	loginRefused := errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword) || errors.Is(err, packets.ErrorRefusedNotAuthorised)
	switch {
	case loginRefused && e.username == "":
		return e.problem("login_required", "wants a login", "set mqtt.username and mqtt.password_file")
	case loginRefused:
		return e.problem("bad_login", "refused the user name or password", "correct mqtt.username, or the password in mqtt.password_file")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return e.hung()
	case errors.Is(err, packets.ErrorRefusedServerUnavailable):
		return e.problem(codeHungUp, "says that it is unavailable", "read the broker's log")
	case errors.Is(err, packets.ErrorRefusedBadProtocolVersion), errors.Is(err, packets.ErrorRefusedIDRejected):
		return e.problem("rejected", fmt.Sprintf("turned agentd away (%v)", err), "let it accept MQTT 3.1.1 clients whose id starts with agentd-")
	case c.certificateAsked && c.certificate.PrivateKey == nil:
		return e.problem("client_certificate_required", "wants a client certificate", "set mqtt.tls.cert_file and mqtt.tls.key_file")
	case c.certificateAsked:
		return e.problem("client_certificate_refused", "refused the client certificate",
			"set mqtt.tls.cert_file to one that is in date and signed by the broker's CA")
	case errors.Is(err, errTLS):
		return e.problem(codeHungUp, "did not complete a TLS handshake", "use its TLS port, usually 8883, or tcp:// if it has none")
	default:
		return e.problem(codeHungUp, "hung up, or does not speak MQTT", "check the port; if it is a TLS port, start mqtt.broker with mqtts://")
	}
}

func (e endpoint) explainCertificate(err error) error {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return e.problem("wrong_certificate_name", fmt.Sprintf("has a certificate for another name (%q)", err.Error()),
			"put a name from the certificate's subjectAltName in mqtt.broker, or issue it again with this one")
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return e.problem("certificate_out_of_date", "has a certificate that has expired or is not valid yet",
			"check this device's clock with timedatectl, or renew the certificate")
	}
	return e.problem("untrusted_certificate", fmt.Sprintf("has a certificate that is not trusted (%q)", err.Error()),
		"set mqtt.tls.ca_file to the certificate of the CA that signed it")
}

func (e endpoint) hung() error {
	return e.problem(codeHung, "takes connections but does not answer", "restart it (sudo systemctl restart mosquitto)")
}

func (e endpoint) lost() error {
	return e.problem(codeLost, "dropped the connection", "if it does not come back, read the broker's log")
}

// denied is all that can be known of an access list: an MQTT 3.1.1 broker drops the message, or the connection.
func (e endpoint) denied(t *topics) error {
	return e.problem("not_allowed", "accepts the login but not this device's messages",
		fmt.Sprintf("in its access list, let this user read and write %s# and %s", t.base, t.discovery))
}
