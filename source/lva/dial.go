package lva

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/coder/websocket"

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

func dial(ctx context.Context, url string, options *websocket.DialOptions) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	conn, response, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // Dial closes it
	if err == nil {
		conn.SetReadLimit(protocol.MaxLine)
		return conn, nil
	}
	if response != nil {
		return nil, problem.LVAWrongServer.With(url, fmt.Sprintf("HTTP status %d", response.StatusCode))
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause.Err // without the layers of the handshake, which never began
	}
	return nil, problem.LVAUnreachable.With(url, err.Error())
}

// fetchSnapshot connects as one more peripheral, reads the server's snapshot and leaves.
func fetchSnapshot(ctx context.Context, url string, client *http.Client) (eventData, error) {
	conn, err := dial(ctx, url, &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return eventData{}, err
	}
	defer conn.CloseNow() //nolint:errcheck // nothing was written
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	_, text, err := conn.Read(ctx)
	if err != nil {
		return eventData{}, problem.LVAUnreachable.With(url, err.Error())
	}
	first, _ := readEvent(string(text), false)
	if first.Type != "snapshot" {
		return eventData{}, problem.LVAWrongServer.With(url, "it sent no snapshot")
	}
	return first.Data, nil
}

// Check tells whether the assistant answers, and has Home Assistant.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	switch snapshot, err := fetchSnapshot(ctx, cfg.URL, directClient()); {
	case err != nil:
		return "", err
	case !*snapshot.HAConnected:
		return "", problem.LVANoHomeAssistant.With(cfg.URL)
	}
	return "linux-voice-assistant answers at " + cfg.URL + ", and Home Assistant is connected to it", nil
}
