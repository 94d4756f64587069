package lva

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/coder/websocket"

	"agentd/internal/secret"
	"agentd/protocol"
	"agentd/protocol/problem"
)

// directClient goes straight to the server, whatever proxy the environment names.
func directClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: protocol.MaxLine},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func dial(ctx context.Context, cfg Config, options *websocket.DialOptions) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	conn, response, err := websocket.Dial(ctx, cfg.URL, options) //nolint:bodyclose // Dial closes it
	if err == nil {
		conn.SetReadLimit(protocol.MaxLine)
		return conn, nil
	}
	if response != nil {
		return nil, problem.LVAWrongServer.With(cfg.Address(), fmt.Sprintf("HTTP status %d", response.StatusCode))
	}
	return nil, unreachable(cfg, err)
}

// unreachable leaves out the library's text, which quotes the URL and the server's own words.
func unreachable(cfg Config, err error) error {
	if status := websocket.CloseStatus(err); status != -1 {
		return problem.LVAUnreachable.With(cfg.Address(), fmt.Sprintf("it closed the connection with status %d", status))
	}
	if errors.Is(err, websocket.ErrMessageTooBig) {
		return problem.LVAUnreachable.With(cfg.Address(), fmt.Sprintf("it sent a message of over %d KiB", protocol.MaxLine>>10))
	}
	return problem.LVAUnreachable.With(cfg.Address(), secret.Cause(err).Error())
}

// Address is the URL as it may be shown. A proxy's path can be a secret, so it has only the scheme, host and port.
func (c Config) Address() string {
	address, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	return address.Scheme + "://" + address.Host
}

// fetchSnapshot connects as one more peripheral, reads the server's snapshot and leaves.
func fetchSnapshot(ctx context.Context, cfg Config, client *http.Client) (eventData, error) {
	conn, err := dial(ctx, cfg, &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return eventData{}, err
	}
	defer conn.CloseNow() //nolint:errcheck // nothing was written
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	_, text, err := conn.Read(ctx)
	if err != nil {
		return eventData{}, unreachable(cfg, err)
	}
	first, _ := readEvent(string(text), false)
	if first.Type != "snapshot" {
		return eventData{}, problem.LVAWrongServer.With(cfg.Address(), "it sent no snapshot")
	}
	return first.Data, nil
}

// Check tells whether the assistant answers, and has Home Assistant.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	switch snapshot, err := fetchSnapshot(ctx, cfg, directClient()); {
	case err != nil:
		return "", err
	case !*snapshot.HAConnected:
		return "", problem.LVANoHomeAssistant.With(cfg.Address())
	}
	return "linux-voice-assistant answers at " + cfg.Address() + ", and Home Assistant is connected to it", nil
}
