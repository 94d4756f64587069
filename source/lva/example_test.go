package lva_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/coder/websocket"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/source"
	"agentd/source/lva"
)

func Example() {
	assistant := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _ := websocket.Accept(w, r, nil)
		_ = conn.Write(r.Context(), websocket.MessageText, []byte(`{"event":"stt_text","data":{"text":"what time is it"}}`))
		_ = conn.Close(websocket.StatusGoingAway, "")
	}))
	defer assistant.Close()

	cfg := lva.Config{URL: "ws://" + assistant.Listener.Addr().String()}
	ctx, stop := context.WithCancel(context.Background())
	host := source.Host{
		Emit: func(message protocol.Message) {
			if ctx.Err() == nil {
				fmt.Println(message.Type, string(message.Echo()))
				stop()
			}
		},
		Transcripts: func() bool { return true },
		Health:      health.NewBoard(slog.Default()).Part("lva"),
	}
	retry.Supervise(ctx, lva.New(cfg, host), host.Health)
	// Output: lva.stt_text {"event":"stt_text","data":{"text":"what time is it"}}
}
