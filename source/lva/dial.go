package lva

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"agentd/internal/health"
	"agentd/protocol"
)

var errNotPeripheralAPI = errors.New("what answers is not the peripheral API")

func directClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: protocol.MaxLine},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c *Config) dial(ctx context.Context, options *websocket.DialOptions) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	conn, response, err := websocket.Dial(ctx, c.URL, options) //nolint:bodyclose // Dial closes it
	if err == nil {
		conn.SetReadLimit(protocol.MaxLine)
		return conn, nil
	}
	if response != nil {
		return nil, fmt.Errorf("%w (HTTP status %d)", errNotPeripheralAPI, response.StatusCode)
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return nil, cause.Err // without the layers of the handshake, which never began
	}
	return nil, err
}

func (c *Config) problem(err error) error {
	problem := &health.Problem{
		Code:    "unreachable",
		Message: fmt.Sprintf("no link to linux-voice-assistant at %s: %v", c.URL, err),
		Fix:     "start linux-voice-assistant 1.1.13 or later, without --disable-peripheral-api",
	}
	if errors.Is(err, errNotPeripheralAPI) {
		problem.Code, problem.Fix = "wrong_server", "give sources.lva.url the assistant's --peripheral-port, which is 6055 unless set"
	}
	return problem
}

// Check connects as one more peripheral, reads the server's snapshot and leaves.
func Check(ctx context.Context, cfg Config) (summary string, err error) {
	conn, err := cfg.dial(ctx, &websocket.DialOptions{HTTPClient: directClient()})
	if err != nil {
		return "", cfg.problem(err)
	}
	defer conn.CloseNow() //nolint:errcheck // nothing was written
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	_, text, err := conn.Read(ctx)
	if err != nil {
		return "", cfg.problem(err)
	}
	event, _ := new(lvaDecoder).read(string(text))
	switch {
	case event.Type != "snapshot":
		return "", cfg.problem(errNotPeripheralAPI)
	case !*event.Data.HAConnected:
		return "", &health.Problem{
			Code:    "no_home_assistant",
			Message: "linux-voice-assistant answers at " + cfg.URL + ", but Home Assistant is not connected to it",
			Fix:     "add it in Home Assistant under Settings, Devices & services, ESPHome",
		}
	}
	return "linux-voice-assistant answers at " + cfg.URL + ", and Home Assistant is connected to it", nil
}
