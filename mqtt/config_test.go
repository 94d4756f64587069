package mqtt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/setting"
)

func TestBrokersAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"tcp://localhost:1883":     "tcp://localhost:1883",
		"MQTT://Broker.LAN/":       "tcp://broker.lan:1883",
		"192.0.2.1":                "tcp://192.0.2.1:1883",
		"core-mosquitto:1884":      "tcp://core-mosquitto:1884",
		"broker:8883":              "mqtts://broker:8883",
		"mqtts://broker":           "mqtts://broker:8883",
		"ssl://broker:443":         "mqtts://broker:443",
		"tcp://[::1]":              "tcp://[::1]:1883",
		"mqtt://ada:p/w#@d@broker": "tcp://broker:1883",
	} {
		cfg := DefaultConfig()
		cfg.Broker = " " + typed + "\r\n"
		require.NoError(t, cfg.Validate(), typed)
		broker, err := cfg.endpoint()
		require.NoError(t, err)
		assert.Equal(t, want, broker.String())
	}
}

func TestBadSettingsNameTheirKeyAndNoPassword(t *testing.T) {
	const host = "tcp://broker"
	for _, c := range []struct {
		key string
		cfg Config
	}{
		{"broker", Config{Broker: "http://ada:hunter2@broker"}},
		{"broker", Config{Broker: "mqtt://ada:hunter2"}},
		{"broker", Config{Broker: "mqtt://ada:hunter2@"}},
		{"broker", Config{Broker: "tcp://broker:70000"}},
		{"broker", Config{Broker: "tcp://broker:0"}},
		{"broker", Config{Broker: "tcp://broker/path"}},
		{"broker", Config{Broker: "tcp:/broker"}},
		{"broker", Config{Broker: "my broker"}},
		{"broker", Config{Broker: "fe80::1"}},
		{"broker", Config{Broker: host, TLS: TLSFiles{CAFile: "ca"}}},
		{"password_file", Config{Broker: host, PasswordFile: "file"}},
		{"password_file", Config{Broker: "ada:hunter2@broker", PasswordFile: "file"}},
		{"tls.cert_file", Config{Broker: "broker", TLS: TLSFiles{CertFile: "cert"}}},
		{"tls.key_file", Config{Broker: "broker", TLS: TLSFiles{KeyFile: "key"}}},
		{"discovery_prefix", Config{Broker: host, DiscoveryPrefix: "home/#"}},
		{"discovery_prefix", Config{Broker: host, DiscoveryPrefix: "/"}},
	} {
		var bad *setting.Error
		require.ErrorAs(t, c.cfg.Validate(), &bad, c.cfg)
		assert.Equal(t, c.key, bad.Key, c.cfg)
		assert.NotContains(t, bad.Message, "hunter2")
	}
}
