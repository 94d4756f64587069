package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"agentd/internal/health"
	"agentd/internal/secret"
	"agentd/mqtt"
	"agentd/protocol/problem"
)

const (
	brokerOff = "off"

	credentialName   = "mqtt-password"
	passwordPath     = configFolder + "/" + credentialName
	credentialDropIn = "/etc/systemd/system/agentd.service.d/50-setup.conf"
	credentialUnit   = "# Written by agentd setup.\n[Service]\nLoadCredential=" + credentialName + ":" + passwordPath + "\n"
)

// login is a broker and how to get in.
type login struct {
	mqtt.Config
	// password is "" unless it is a new one, to be stored.
	password string
}

func (s *session) planBroker(ctx context.Context) error {
	suggestion := s.suggestBroker(ctx)
	canAskAgain := s.terminal != nil && s.options.Broker == ""
	for {
		l, err := s.askBroker(ctx, suggestion)
		if err != nil {
			return err
		}
		if err := l.Validate(); err != nil {
			if !canAskAgain {
				return err
			}
			s.say("%s", err)
			continue
		}
		err = s.tryBroker(ctx, &l)
		problem, failed := errors.AsType[*health.Problem](err)
		switch {
		case !failed && err != nil:
			return err
		case !failed:
			return s.planLogin(l)
		// An outage is no reason to give up a broker that was set before, or that is not to be tested.
		case !isLoginProblem(err) && (s.options.NoTest || l == login{Config: s.current.MQTT}):
			s.note("MQTT could not be tried: %s", problem)
			return s.planLogin(l)
		case !canAskAgain:
			fix := "correct --broker, or give --no-test to save it untried"
			if isLoginProblem(err) {
				fix = "give the right --username and --password-file, or --broker off"
			}
			return fmt.Errorf("nothing was changed, because %s; %s", problem.Message, fix)
		}
		s.say("That did not work: %s.", problem.Message)
	}
}

// suggestBroker is the broker in the config, or else the one on this device, or else off.
func (s *session) suggestBroker(ctx context.Context) string {
	values := s.draft.values()
	named := slices.ContainsFunc([]string{"mqtt", "mqtt.broker", "mqtt.host", "mqtt.port"}, func(key string) bool { return lookup(values, key) != nil })
	if named || s.draft.dropIn("mqtt.broker") != "" || s.current.MQTT.Username != "" || s.host.image {
		broker := cmp.Or(withoutSecrets(s.current.MQTT.Broker), brokerOff)
		s.found("Broker", "%s, in the config", broker)
		return broker
	}
	local := login{Config: s.current.MQTT}
	local.Broker = s.host.localBroker
	switch err := s.check(ctx, local); {
	case err == nil:
		s.found("Broker", "one on this device")
	case isLoginProblem(err):
		s.found("Broker", "one on this device, which wants a login")
	default:
		s.found("Broker", "none on this device")
		if s.options.Username == "" {
			return brokerOff
		}
	}
	return local.Broker
}

func (s *session) askBroker(ctx context.Context, suggestion string) (login, error) {
	l := login{Config: s.current.MQTT}
	q := question{text: "Which MQTT broker shall get the state, as for Home Assistant? Type its address, or off.", flag: "broker", given: s.options.Broker, suggested: suggestion}
	broker, err := s.ask(ctx, q)
	switch {
	case err != nil:
		return l, err
	case strings.Contains(broker, "@"):
		return l, errors.New("give the broker's address without a login; setup asks for that, or takes --username and --password-file")
	case strings.EqualFold(broker, brokerOff) || strings.EqualFold(broker, none):
		if l.Broker = ""; s.options.Username != "" || s.options.PasswordFile != "" {
			return l, errors.New("--username and --password-file need a broker; name it with --broker")
		}
		return l, nil
	case broker != withoutSecrets(l.Broker):
		l.Broker = broker
	}
	l.Username = cmp.Or(s.options.Username, l.Username)
	if file := s.options.PasswordFile; file != "" {
		if l.Username == "" {
			return l, errors.New("--password-file needs --username")
		}
		l.password, err = secret.Read(file)
	} else if isHidden(l.PasswordFile) {
		l.password, err = secret.Read(s.host.path(l.PasswordFile))
	}
	if err != nil {
		return l, fmt.Errorf("the password file cannot be read: %w", err)
	}
	return l, nil
}

// tryBroker logs in, and asks for a user and a password if the broker wants them.
func (s *session) tryBroker(ctx context.Context, l *login) error {
	if l.Broker == "" || s.host.image {
		return nil
	}
	err := s.check(ctx, *l)
	if !isLoginProblem(err) || s.terminal == nil || s.options.PasswordFile != "" {
		return err
	}
	q := question{text: "The broker wants a login. What is the user name?", flag: "username", given: s.options.Username, suggested: l.Username}
	if l.Username, err = s.ask(ctx, q); err != nil {
		return err
	}
	if l.password, err = s.password(ctx, "What is the password? It does not show as you type."); err != nil {
		return err
	}
	return s.check(ctx, *l)
}

func isLoginProblem(err error) bool {
	return errors.Is(err, problem.BrokerWantsLogin) || errors.Is(err, problem.BrokerBadLogin) || errors.Is(err, problem.BrokerNotAllowed)
}

// check logs in as the daemon would.
func (s *session) check(ctx context.Context, l login) error {
	for _, file := range []*string{&l.PasswordFile, &l.TLS.CAFile, &l.TLS.CertFile, &l.TLS.KeyFile} {
		if *file != "" && filepath.Base(*file) == *file {
			// Only the service is handed its credentials, but this is where the docs say to keep them.
			*file = filepath.Join(configFolder, *file)
		}
		if *file != "" {
			*file = s.host.path(*file)
		}
	}
	if l.password != "" {
		// In the URL, a new password can be tried before it is written anywhere.
		address, account := withoutSecrets(l.Broker), url.UserPassword(l.Username, l.password).String()+"@"
		if l.Broker = strings.Replace(address, "://", "://"+account, 1); l.Broker == address {
			l.Broker = account + address
		}
		l.PasswordFile = ""
	}
	_, err := mqtt.Check(ctx, l.Config, cmp.Or(s.current.Device.ID, "setup"))
	if ctx.Err() != nil {
		return errStopped
	}
	if err != nil {
		return new(health.AsProblem(err))
	}
	return nil
}

func (s *session) planLogin(l login) error {
	if l.password != "" {
		l.Broker = withoutSecrets(l.Broker)
	}
	if l.Broker != s.current.MQTT.Broker {
		s.draft.unset("mqtt.host", "mqtt.port")
		s.draft.set("mqtt.broker", l.Broker)
	}
	if l.Username != s.current.MQTT.Username {
		s.draft.set("mqtt.username", l.Username)
	}
	if l.password == "" {
		return nil
	}
	s.draft.set("mqtt.password_file", credentialName)
	stored, err := s.planFile(passwordPath, []byte(l.password+"\n"), "store the password in "+passwordPath+", for root alone")
	if err != nil {
		return err
	}
	handed, err := s.planFile(credentialDropIn, []byte(credentialUnit), "hand it to the service as a credential, with "+credentialDropIn)
	s.restart = s.restart || stored || handed
	return err
}
