package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"agentd/state"
	"agentd/test/testbed"
)

func TestAgoraJoinIsRefusedWhatIsNotItsOwn(t *testing.T) {
	var fetched testbed.Output
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintln(&fetched, request.RequestURI, request.Referer())
		if request.URL.Path != "/moved" {
			http.Redirect(w, request, "/moved", http.StatusFound)
			return
		}
		fmt.Fprint(w, agoraToken)
	}))
	defer server.Close()
	agora := testbed.StartAgora(t, testbed.AgoraNative)
	d := testbed.StartDaemon(t, agora.Config("channel: kitchen", `token_url: "`+server.URL+`/rtm/{channel}/{user_id}?key=k"`))
	agora.AwaitLogin().Publish(testbed.Flag(state.Listening, true))
	d.AwaitState(state.Listening)
	d.Send(`{"channelName":"c","publisher":"forwarded","message":` + testbed.Flag(state.Listening, true) + `}`)

	app := d.Dial()
	for fields, cause := range map[string]string{
		`"channel":"c","user_id":"admin"`:                 "token: missing",
		`"channel":"c","user_id":"agent-1","token":"t"`:   "user_id: an agent's id",
		`"channel":"c","user_id":"forwarded","token":"t"`: "user_id: an agent's id",
		`"channel":".."`: "channel: cannot go into",
	} {
		app.Post(`{"request":"rtm.join",` + fields + `}`)
		app.Post(`{"request":"status"}`)
		if assert.Contains(t, gjson.Get(app.ReadLine(), "error").Str, cause) {
			app.ReadLine()
		}
	}
	assert.Equal(t, "kitchen", d.Status().Sources[0].Login.Channel, "a refused join leaves the login alone")

	d.Send(`{"request":"rtm.join","channel":"room-42"}`)
	assert.Equal(t, "room-42", agora.AwaitLogin().Channel)
	assert.Equal(t, "/rtm/kitchen/leds?key=k \n/moved \n/rtm/room-42/leds?key=k \n/moved \n", fetched.String())
}
