package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentd/internal/secret"
	"agentd/protocol/problem"
)

const (
	maxToken     = 4 << 10
	maxLicense   = 32
	maxRedirects = 10
	fetchLimit   = 10 * time.Second
)

var (
	errRedirectedAway = errors.New("it redirects to another server, or from https to http; set the final address instead")
	errRedirectLoop   = errors.New("it redirects too many times")
)

// readToken returns the session's own token, or else a fresh one from the config's source.
// It is empty for a project that uses none.
func readToken(ctx context.Context, cfg Config, session Session) (token string, err error) {
	noToken := problem.RTMNoTokenInFile
	switch {
	case session.Token != "":
		return session.Token, nil
	case cfg.TokenFile != "":
		token, err = secret.Read(cfg.TokenFile)
	case cfg.TokenURL != "":
		noToken = problem.RTMNoTokenAtURL
		token, err = fetchToken(ctx, strings.NewReplacer("{user_id}", escape(session.UserID), "{channel}", escape(session.Channel)).Replace(cfg.TokenURL))
	default:
		return "", nil
	}
	if err != nil {
		return "", noToken.With(err.Error())
	}
	if !isToken(token) {
		return "", noToken.With("what it holds is not a token")
	}
	return token, nil
}

func readLicense(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	license, err := secret.Read(path)
	if len(license) > maxLicense {
		return "", fmt.Errorf("it holds over %d characters", maxLicense)
	}
	return license, err
}

func isToken(text string) bool {
	return text != "" && len(text) <= maxToken && printable(text) && !strings.ContainsAny(text, ` "<{`)
}

// escape makes a name safe in both the path and the query of a URL.
func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

// fetchToken returns errors that quote neither the address, which may hold a key, nor the answer.
func fetchToken(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", errors.New("not a web address")
	}
	request.Close = true // the next fetch is far off
	response, err := (&http.Client{Timeout: fetchLimit, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return "", withoutDetails(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, 4*maxToken))
	if err != nil {
		return "", withoutDetails(err)
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(answer), "\ufeff"))
	for _, path := range []string{"rtmToken", "rtm_token", "token", "data.token"} {
		if token := gjson.Get(text, path).Str; token != "" {
			return token, nil
		}
	}
	return text, nil
}

// checkRedirect keeps the address, and any key in it, with the configured server.
// A redirect often repeats the path and the query, so it is not enough to leave out the Referer.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer")
	from, to := earlier[len(earlier)-1].URL, next.URL
	upgrade := from.Scheme == "http" && to.Scheme == "https"
	switch {
	case !strings.EqualFold(from.Hostname(), to.Hostname()), !upgrade && (from.Scheme != to.Scheme || port(from) != port(to)):
		return errRedirectedAway
	case len(earlier) >= maxRedirects:
		return errRedirectLoop
	}
	return nil
}

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

// withoutDetails drops what net/http quotes in its errors: the address, and any malformed answer.
func withoutDetails(err error) error {
	for _, own := range []error{errRedirectedAway, errRedirectLoop} {
		if errors.Is(err, own) {
			return own
		}
	}
	return secret.Cause(err)
}
