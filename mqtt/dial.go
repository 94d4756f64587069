package mqtt

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentd/internal/lookup"
	"agentd/internal/secret"
	"agentd/protocol/problem"
)

const (
	// dialTimeout ends an attempt before the kernel starts to space its SYNs more than a second apart.
	dialTimeout = 1800 * time.Millisecond
	// linkTimeout is how long a broker on another machine may stay silent. Wi-Fi often stalls for several seconds.
	linkTimeout = 20 * time.Second
)

// dial opens a TCP connection to the first of the broker's addresses that answers.
func dial(ctx context.Context, broker endpoint) (*net.TCPConn, error) {
	// The lookup is separate, so that a slow name server is not held to dialTimeout.
	addresses, err := lookup.Host(ctx, broker.host)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{
		Timeout: dialTimeout,
		// The kernel's probes find a broker whose machine lost power, and do not wake this process.
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second},
		Control:         setTimeouts,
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

// setTimeouts ignores errors: on a kernel without an option, a dead or mended link is only found later.
func setTimeouts(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(linkTimeout.Milliseconds()))
		// From Linux 6.15, this keeps retransmissions a second apart, so that the end of a stall is seen at once.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_RTO_MAX_MS, 1000)
	})
}

// credentials are read afresh for each connection, so that a renewed file needs no restart.
type credentials struct {
	username, password string
	// roots is nil for the system's.
	roots       *x509.CertPool
	certificate tls.Certificate
	// certificateAsked records that the broker wanted a client certificate, which explains its hanging up.
	certificateAsked bool
}

func readCredentials(cfg Config, broker endpoint) (*credentials, error) {
	c := &credentials{username: broker.username, password: broker.password}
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
			return nil, problem.MQTTUnreadableFile.With(file.key, err.Error())
		}
	}
	if ca != "" {
		if c.roots = x509.NewCertPool(); !c.roots.AppendCertsFromPEM([]byte(ca)) {
			return nil, problem.MQTTBadCAFile
		}
	}
	if certificate != "" {
		var err error
		if c.certificate, err = tls.X509KeyPair([]byte(certificate), []byte(key)); err != nil {
			return nil, problem.MQTTBadKeyPair.With(err.Error())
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
