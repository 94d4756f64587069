package lva_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/coder/websocket"

	"agentd/internal/health"
	"agentd/protocol"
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
	client := lva.New(cfg, true, health.NewBoard(slog.Default()).Part("lva"))
	ctx, stop := context.WithCancel(context.Background())
	client.Run(ctx, func(message protocol.Message) {
		fmt.Println(message.Type, string(message.Echo()))
		stop()
	})
	// Output: lva.stt_text {"event":"stt_text","data":{"text":"what time is it"}}
}
