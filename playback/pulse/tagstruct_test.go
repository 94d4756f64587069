package pulse

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
)

func TestServerAddresses(t *testing.T) {
	for server, want := range map[string][2]string{
		"/run/a:b/native":           {"unix", "/run/a:b/native"},
		"unix:/run/native":          {"unix", "/run/native"},
		"{machine}unix:/run/native": {"unix", "/run/native"},
		"localhost":                 {"tcp", "localhost:4713"},
		"localhost:1":               {"tcp", "localhost:1"},
		"tcp:127.0.0.1":             {"tcp", "127.0.0.1:4713"},
		"tcp6:[::1]":                {"tcp6", "[::1]:4713"},
	} {
		network, address := parseServer(server)
		assert.Equal(t, want, [2]string{network, address})
	}
}

func TestServersFollowTheEnvironment(t *testing.T) {
	var cfg Config
	for _, name := range []string{"PULSE_SERVER", "PULSE_RUNTIME_PATH", "XDG_RUNTIME_DIR"} {
		t.Setenv(name, "")
	}
	assert.Equal(t, []string{systemSocket}, cfg.servers())
	t.Setenv("XDG_RUNTIME_DIR", "/xdg")
	assert.Equal(t, []string{"/xdg/pulse/native", systemSocket}, cfg.servers())
	t.Setenv("PULSE_RUNTIME_PATH", "/runtime")
	assert.Equal(t, []string{"/runtime/native", systemSocket}, cfg.servers())
	t.Setenv("PULSE_SERVER", "/a /b")
	assert.Equal(t, []string{"/a", "/b"}, cfg.servers())
	cfg.Server = "/c"
	assert.Equal(t, []string{"/c"}, cfg.servers())
}

func TestDelayQueueKeepsEachStreamInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heard []string
		began := time.Now()
		s := delayQueue{observe: func(o playback.Observation) { heard = append(heard, time.Since(began).String()+" "+string(o.Sign)) }}
		s.add(playback.Observation{Sign: playback.Levels, Stream: 1}, 200*time.Millisecond)
		s.add(playback.Observation{Sign: playback.Closed, Stream: 1}, 100*time.Millisecond)
		s.add(playback.Observation{Sign: playback.Opened, Stream: 2}, 0)
		for s.due() != nil {
			<-s.due()
			s.release()
		}
		assert.Equal(t, []string{"0s opened", "200ms levels", "200ms closed"}, heard)
	})
}

func sinkInputMessage() args {
	a := args{}.number(7).text("title").number(1).number(2).number(3)
	a = append(a, "a\x03\x01\x00\x00\xbb\x80m\x01\x00v\x01\x00\x01\x00\x00U\x00\x00\x00\x00\x00\x00\x00\x00U\x00\x00\x00\x00\x00\x00\x03\xe8"...)
	return a.text("").text("driver").flag(false).properties("application.name", "Agent").flag(true)
}

func TestShortMessageIsAnError(t *testing.T) {
	message := sinkInputMessage()
	v := &values{rest: message}
	assert.Equal(t, sinkInput{index: 7, sink: 3, sinkLatency: time.Millisecond, corked: true, named: true}, readSinkInput(v, "agent"))
	require.NoError(t, v.err)
	for n := range message {
		v := &values{rest: message[:n]}
		readSinkInput(v, "agent")
		require.ErrorIs(t, v.err, errMalformed)
	}
}

func FuzzSinkInput(f *testing.F) {
	f.Add([]byte(sinkInputMessage()))
	f.Fuzz(func(t *testing.T, message []byte) {
		v := &values{rest: message}
		in := readSinkInput(v, "agent")
		require.GreaterOrEqual(t, in.sinkLatency, time.Duration(0))
		require.True(t, len(v.rest) == 0 || len(v.rest) < len(message), "a list of these would never end")
	})
}
