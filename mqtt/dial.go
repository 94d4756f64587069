package mqtt

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/health"
	"agentd/internal/secret"
)

const (
	// dialTimeout ends an attempt before the kernel starts to space its SYNs more than a second apart.
	dialTimeout = 1800 * time.Millisecond
	// linkTimeout is how long the broker's machine may leave packets unanswered. Past it, retransmissions
	// would be too far apart to notice its return in time.
	linkTimeout = 5 * time.Second
)

// dial opens a TCP connection to the first of the broker's addresses that answers.
func dial(ctx context.Context, broker endpoint) (*net.TCPConn, error) {
	// The lookup is apart, so that a slow name server is not held to dialTimeout.
	addresses, err := lookup(ctx, broker.host)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{
		Timeout: dialTimeout,
		// The kernel's probes find a broker whose machine lost power, and do not wake this process.
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second},
		Control:         limitSilence,
	}
	var failure error
	for _, address := range addresses {
		conn, err := dialer.DialContext(ctx, "tcp", broker.at(address))
		if err == nil {
			return conn.(*net.TCPConn), nil
		}
		if failure == nil || errors.Is(err, syscall.ECONNREFUSED) {
			failure = err
		}
	}
	return nil, failure
}

func limitSilence(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		// Without it, which only an emulator lacks, a dead link is just found later.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(linkTimeout.Milliseconds()))
	})
}

// credentials are read afresh for each connection, so that a renewed file needs no restart.
type credentials struct {
	password string
	// roots is nil for the system's.
	roots       *x509.CertPool
	certificate tls.Certificate
	// certificateAsked records that the broker wanted a client certificate, which explains its hanging up.
	certificateAsked bool
}

func readCredentials(cfg Config, broker endpoint) (*credentials, error) {
	c := &credentials{password: broker.password}
	var ca, certificate, key string
	for _, file := range []struct {
		key, name string
		content   *string
	}{
		{"password_file", cfg.PasswordFile, &c.password},
		{"tls.ca_file", cfg.TLS.CAFile, &ca},
		{"tls.cert_file", cfg.TLS.CertFile, &certificate},
		{"tls.key_file", cfg.TLS.KeyFile, &key},
	} {
		if file.name == "" {
			continue
		}
		var err error
		if *file.content, err = secret.Read(file.name); err != nil {
			return nil, &health.Problem{
				Code: "unreadable_file", Message: fmt.Sprintf("mqtt.%s cannot be read: %v", file.key, err),
				Fix: "name a file that agentd's user can read, or a credential that the unit loads with LoadCredential=",
			}
		}
	}
	if ca != "" {
		if c.roots = x509.NewCertPool(); !c.roots.AppendCertsFromPEM([]byte(ca)) {
			return nil, &health.Problem{
				Code: "bad_ca_file", Message: "mqtt.tls.ca_file holds no PEM certificate",
				Fix: "name the CA's certificate, which starts with -----BEGIN CERTIFICATE-----",
			}
		}
	}
	if certificate != "" {
		var err error
		if c.certificate, err = tls.X509KeyPair([]byte(certificate), []byte(key)); err != nil {
			return nil, &health.Problem{
				Code: "bad_key_pair", Message: fmt.Sprintf("mqtt.tls.cert_file and key_file are not a pair: %v", err),
				Fix: "name a PEM certificate and its own key, with no passphrase",
			}
		}
	}
	return c, nil
}

func (c *credentials) encrypt(ctx context.Context, conn net.Conn, host string) (net.Conn, error) {
	secure := tls.Client(conn, &tls.Config{
		ServerName: host,
		RootCAs:    c.roots,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			c.certificateAsked = true
			return &c.certificate, nil
		},
	})
	return secure, secure.HandshakeContext(ctx)
}
