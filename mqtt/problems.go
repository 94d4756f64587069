package mqtt

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"agentd/protocol/problem"
)

// isOutage reports whether err may pass at any moment. Every other failure waits for a person.
func isOutage(err error) bool {
	return isAny(err, problem.BrokerUnknownHost, problem.BrokerRefused, problem.BrokerUnreachable, problem.BrokerHung,
		problem.BrokerLost, problem.BrokerUnavailable, problem.BrokerNotTLS, problem.BrokerNotMQTT)
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func explainDial(err error, url string) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return problem.BrokerUnknownHost.With(url)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return problem.BrokerRefused.With(url)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err // The rest has a port number that changes with every attempt.
	}
	return problem.BrokerUnreachable.With(url, err.Error())
}

// explainHandshake names what went wrong between the TCP connection and the broker's CONNACK.
func explainHandshake(err error, url string, c *credentials) error {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return explainCertificate(failure.Err, url)
	}
	loginRefused := isAny(err, packets.ErrorRefusedBadUsernameOrPassword, packets.ErrorRefusedNotAuthorised)
	switch {
	case loginRefused && c.username == "":
		return problem.BrokerWantsLogin.With(url)
	case loginRefused:
		return problem.BrokerBadLogin.With(url)
	case isAny(err, context.DeadlineExceeded, os.ErrDeadlineExceeded):
		return problem.BrokerHung.With(url)
	case errors.Is(err, packets.ErrorRefusedServerUnavailable):
		return problem.BrokerUnavailable.With(url)
	case isAny(err, packets.ErrorRefusedBadProtocolVersion, packets.ErrorRefusedIDRejected):
		return problem.BrokerRejected.With(url, err.Error())
	case c.certificateAsked && c.certificate.PrivateKey == nil:
		return problem.BrokerWantsCertificate.With(url)
	case c.certificateAsked:
		return problem.BrokerRefusedCertificate.With(url)
	case errors.Is(err, errTLS):
		return problem.BrokerNotTLS.With(url)
	default:
		return problem.BrokerNotMQTT.With(url)
	}
}

func explainCertificate(err error, url string) error {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return problem.BrokerWrongName.With(url, strconv.Quote(err.Error()))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return problem.BrokerOutOfDate.With(url)
	}
	return problem.BrokerUntrusted.With(url, strconv.Quote(err.Error()))
}

// notAllowed is all that can be known of an access list: an MQTT 3.1.1 broker drops the message, or the connection.
func notAllowed(url string, t topics) error {
	return problem.BrokerNotAllowed.With(url, t.base+"#", t.discovery)
}
