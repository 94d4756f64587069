package mqtt

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentd/internal/setting"
)

// Config is the mqtt section of the config file.
type Config struct {
	// Broker is a URL, or "" to turn MQTT off. It may hold a password: show Status.Broker instead.
	Broker string `yaml:"broker"`
	// Port is for a Broker that has none. Validate moves it there.
	Port         *int     `yaml:"port"`
	Username     string   `yaml:"username"`
	PasswordFile string   `yaml:"password_file"`
	TLS          TLSFiles `yaml:"tls"`
	// TopicPrefix comes before the device's id in each of its topics.
	TopicPrefix string `yaml:"topic_prefix"`
	// Transcripts lets the sources put what people say in the messages that they hand to Source, and publishes timers' names.
	Transcripts bool `yaml:"transcripts"`
	// ErrorText publishes the text of an error beside its module and code. The text may quote anything, a key included.
	ErrorText bool `yaml:"error_text"`
	// OpenMicrophone lets commands start listening and unmute.
	OpenMicrophone  bool   `yaml:"open_microphone"`
	Discovery       bool   `yaml:"discovery"`
	DiscoveryPrefix string `yaml:"discovery_prefix"`
}

// TLSFiles name PEM files or systemd credentials.
type TLSFiles struct {
	CAFile   string `yaml:"ca_file"`
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

const (
	defaultBroker          = "tcp://localhost:1883"
	defaultTopicPrefix     = "agentd"
	defaultDiscoveryPrefix = "homeassistant"
	// maxTopicPrefix keeps the discovery message, which repeats it for each entity, under maxIncoming.
	maxTopicPrefix = 128
)

// DefaultConfig is a broker on this machine, with discovery on.
func DefaultConfig() Config {
	return Config{Broker: defaultBroker, TopicPrefix: defaultTopicPrefix, Discovery: true, DiscoveryPrefix: defaultDiscoveryPrefix}
}

// Validate refuses settings that cannot work.
func (c *Config) Validate() error {
	c.Broker = strings.TrimSpace(c.Broker)
	if c.Broker == "" || setting.IsOff(c.Broker) {
		c.Broker, c.Port = "", nil
		return nil
	}
	if err := c.joinPort(); err != nil {
		return err
	}
	c.TopicPrefix, c.DiscoveryPrefix = trimPrefix(c.TopicPrefix), trimPrefix(c.DiscoveryPrefix)
	broker, err := c.endpoint()
	switch {
	case err != nil:
		return err
	case c.PasswordFile != "" && broker.username == "":
		return setting.Errorf("password_file", "a password needs a user; set username too")
	case c.PasswordFile != "" && broker.password != "":
		return setting.Errorf("password_file", "the broker's URL has a password too; take it out of the URL")
	case c.TLS != TLSFiles{} && !broker.secure:
		return setting.Errorf("broker", "tls files are set, but this URL is not encrypted; start it with mqtts://")
	case c.TLS.CertFile != "" && c.TLS.KeyFile == "":
		return setting.Errorf("tls.cert_file", "a client certificate needs its key; set key_file too")
	case c.TLS.KeyFile != "" && c.TLS.CertFile == "":
		return setting.Errorf("tls.key_file", "a key needs its client certificate; set cert_file too")
	case !isTopic(c.DiscoveryPrefix):
		return setting.Errorf("discovery_prefix", "%q is not a topic; use one without + or #, such as %s", c.DiscoveryPrefix, defaultDiscoveryPrefix)
	case len(c.TopicPrefix) > maxTopicPrefix:
		return setting.Errorf("topic_prefix", "too long; use at most %d bytes", maxTopicPrefix)
	case !isTopic(c.TopicPrefix):
		return setting.Errorf("topic_prefix", "%q is not a topic; use one without + or #, such as %s or acme/voice", c.TopicPrefix, defaultTopicPrefix)
	case c.TopicPrefix[0] == '$':
		return setting.Errorf("topic_prefix", "topics that start with $ are the broker's own, and variables are not expanded; use one such as acme/voice")
	case slices.Contains(strings.Split(c.TopicPrefix, "/"), ""):
		return setting.Errorf("topic_prefix", "%q has an empty level; write it as %q", c.TopicPrefix, strings.Trim(path.Clean(c.TopicPrefix), "/"))
	}
	return nil
}

// PortWarning says so if the port of a valid Config is usually for something else, and is otherwise "".
func (c *Config) PortWarning() string {
	switch broker, _ := c.endpoint(); {
	case broker.port == 8123:
		return "8123 is the port of Home Assistant's web page; write that of its broker, usually 1883"
	case slices.Contains([]uint16{8083, 8084, 8884, 9001}, broker.port):
		return "this port is usually for WebSockets, which agentd does not speak; write 1883, or 8883 for TLS"
	case broker.port == 8883 && !broker.secure:
		return "8883 is the port for TLS, and this URL is not encrypted; start the broker with mqtts://"
	case broker.port == 1883 && broker.secure:
		return "1883 is the port without TLS; write 8883, or do without mqtts:// and the tls files"
	}
	return ""
}

func (c *Config) joinPort() error {
	if c.Port == nil {
		return nil
	}
	port := strconv.Itoa(*c.Port)
	if c.Broker == defaultBroker {
		c.Broker = "localhost"
	}
	c.Broker, c.Port = strings.TrimRight(c.Broker, "/"), nil
	switch own := finalPort.FindString(c.Broker); {
	case !setting.IsPort(port):
		return setting.Errorf("port", "out of range; use 1 to 65535, usually 1883, or 8883 for TLS")
	case own == "":
		c.Broker += ":" + port
	case own != ":"+port:
		return setting.Errorf("port", "the broker's address has another port; keep one of them")
	}
	return nil
}

var (
	finalPort = regexp.MustCompile(`:\d+$`)
	// notAHost matches a port and a placeholder, each of which a URL would take for a host.
	notAHost = regexp.MustCompile(`^\d+$|[<>"',;=$*]`)
	// switchWord is a host's name only within a URL.
	switchWord = regexp.MustCompile(`(?i)^(true|yes|on|enabled?|auto|default)$`)

	errNotAHost = setting.Errorf("broker", `this is not a host and port; write it like tcp://192.168.1.10:1883, or off to turn MQTT off`)
)

func trimPrefix(prefix string) string { return strings.TrimRight(strings.TrimSpace(prefix), "/") }

// isTopic refuses wildcards, and the characters for which a broker may hang up.
func isTopic(text string) bool {
	return text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r == '+' || r == '#' || unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point)
	})
}

// endpoint is the broker's URL, taken apart.
type endpoint struct {
	secure             bool
	host               string
	port               uint16
	username, password string
}

// String is the URL without its credentials.
func (e endpoint) String() string {
	if e.secure {
		return "mqtts://" + e.at(e.host)
	}
	return "tcp://" + e.at(e.host)
}

// at joins one of the broker's addresses to its port.
func (e endpoint) at(host string) string { return net.JoinHostPort(host, strconv.Itoa(int(e.port))) }

// endpoint parses Broker. Its errors quote none of it, since any part of a mistyped URL may be a password.
func (c *Config) endpoint() (endpoint, error) {
	var e endpoint
	scheme, rest, hasScheme := strings.Cut(c.Broker, "://")
	if !hasScheme {
		scheme, rest = "", c.Broker
	}
	// People paste passwords with / and # in them, which would end a URL's host.
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		username, password, _ := strings.Cut(rest[:at], ":")
		e.username, e.password, rest = unescape(username), unescape(password), rest[at+1:]
	}
	e.username = cmp.Or(c.Username, e.username)

	switch strings.ToLower(scheme) {
	case "tcp", "mqtt":
	case "mqtts", "ssl", "tls":
		e.secure = true
	case "":
		e.secure = c.TLS != TLSFiles{} || strings.HasSuffix(rest, ":8883")
	default:
		return e, setting.Errorf("broker", "this kind of URL is not supported; use tcp://host:1883, or mqtts://host:8883 for TLS")
	}
	err := e.setAddress(strings.TrimRight(rest, "/"))
	if !hasScheme && switchWord.MatchString(e.host) {
		return e, errNotAHost
	}
	return e, err
}

func (e *endpoint) setAddress(text string) error {
	address, err := url.Parse("//" + text)
	bareIPv6 := strings.Count(text, ":") > 1 && !strings.HasPrefix(text, "[")
	if err != nil || address.Hostname() == "" || bareIPv6 || notAHost.MatchString(address.Hostname()) || strings.ContainsAny(text, "/?#") {
		return errNotAHost
	}
	if err := setting.CheckIP("broker", address.Hostname()); err != nil {
		return err
	}
	usualPort := "1883"
	if e.secure {
		usualPort = "8883"
	}
	port, err := strconv.ParseUint(cmp.Or(address.Port(), usualPort), 10, 16)
	if err != nil || port == 0 {
		return setting.Errorf("broker", "the port is out of range; use 1 to 65535, usually %s", usualPort)
	}
	e.host, e.port = strings.ToLower(address.Hostname()), uint16(port)
	return nil
}

// unescape undoes a URL's percent signs, and keeps text that was never escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
