package main

import (
	"encoding/json"
	"io"
	"os"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"agentd/internal/wake"
	"agentd/rtm/bridge"
)

// maxMessage is above Agora's limit of 32 KB, and fits one of the daemon's lines however it is escaped.
const maxMessage = 40 << 10

// session is the one login of this process. Callbacks come on the library's threads, and never call back into it.
type session struct {
	sdk      sdk
	loggedIn chan struct{}
	sent     uint32

	// The library may keep pointers to these for as long as it runs.
	options                       serviceOptions
	rtc                           rtcHandler
	rtm                           rtmHandler
	appID, userID, token, channel *byte

	mu    sync.Mutex
	lines *json.Encoder
}

func newSession(lines io.Writer) *session {
	s := &session{loggedIn: make(chan struct{}, 1), lines: json.NewEncoder(lines)}
	s.lines.SetEscapeHTML(false)
	s.options.log.disable = true // its log files would wear out an SD card
	s.rtc.onLicenseFailure = purego.NewCallback(func(_ uint32, reason int32) { s.check(bridge.License, reason) })
	ignore := purego.NewCallback(func() {})
	s.rtm = rtmHandler{
		onEvent:           purego.NewCallback(s.onEvent),
		onPeerMessage:     ignore,
		onSendResult:      purego.NewCallback(s.onSendResult),
		onSubscribeResult: purego.NewCallback(s.onSubscribeResult),
		onChannelMessage:  purego.NewCallback(s.onChannelMessage),
		onPublishResult:   ignore,
	}
	return s
}

func (s *session) load(path string) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		s.fail(bridge.Payload{Step: bridge.Load, Text: err.Error()})
	}
	if missing := s.sdk.bind(library); missing != "" {
		s.fail(bridge.Payload{Step: bridge.Symbol, Text: missing})
	}
	s.report(bridge.Loaded, bridge.Payload{Text: s.sdk.version()})
}

// serve makes every call into the library, so a call that hangs leaves pings unanswered.
func (s *session) serve(requests <-chan bridge.Request) {
	for {
		select {
		case <-s.loggedIn:
			s.subscribe()
		case request, open := <-requests:
			switch {
			case !open:
				s.logOut()
				return
			case request.Request == bridge.Join:
				s.logIn(request)
			case request.Request == bridge.Interrupt:
				s.interrupt(request.AgentID)
			case request.Request == bridge.Ping:
				s.report(bridge.Pong, bridge.Payload{})
			}
		}
	}
}

func (s *session) logIn(join bridge.Request) {
	s.appID, s.userID, s.token, s.channel = cString(join.AppID), cString(join.UserID), cString(join.Token), cString(join.Channel)
	copy(s.options.license[:len(s.options.license)-1], join.License)
	s.checkCall(bridge.Init, s.sdk.start(s.appID, &s.rtc, &s.options))
	s.checkCall(bridge.Login, s.sdk.login(s.userID, s.token, &s.rtm))
}

func (s *session) logOut() {
	if s.appID != nil {
		s.sdk.unsubscribe(s.channel)
		s.sdk.logout()
		s.sdk.finish()
	}
}

// subscribe follows every login, since Agora does not say whether a subscription outlives a reconnect.
func (s *session) subscribe() {
	if result := s.sdk.subscribe(s.channel); result == -bridge.CodeAlreadySubscribed {
		s.report(bridge.Link, bridge.Payload{Value: true})
	} else {
		s.checkCall(bridge.Subscribe, result)
	}
}

func (s *session) interrupt(agentID string) {
	const customType = "message.interrupt"
	const body = `{"customType":"` + customType + `"}`
	s.sent++
	if result := s.sdk.send(cString(agentID), cString(body), uintptr(len(body)), s.sent, stringMessage, cString(customType)); result < 0 {
		s.report(bridge.Undelivered, bridge.Payload{Code: int(result), Text: s.sdk.errorText(result)})
	}
}

func (s *session) onEvent(_ *byte, event, code int32) {
	switch {
	case event == eventKickOut && code != bridge.CodeTokenExpired:
		s.fail(bridge.Payload{Step: bridge.KickedOut})
	case event == eventLogin && code == 0:
		wake.Signal(s.loggedIn)
	case event == eventLogin || bridge.BlamesToken(int(code)):
		s.check(bridge.Login, code)
	case event == eventExit:
		s.report(bridge.Link, bridge.Payload{Value: false})
	}
}

func (s *session) onSubscribeResult(_ *byte, code int32) {
	if code != bridge.CodeAlreadySubscribed {
		s.check(bridge.Subscribe, code)
	}
	s.report(bridge.Link, bridge.Payload{Value: true})
}

func (s *session) onSendResult(_ *byte, _ uint32, result int32) {
	if result > sendReceived {
		s.report(bridge.Undelivered, bridge.Payload{Code: int(result)})
	}
}

func (s *session) onChannelMessage(channel, publisher, body *byte, length uintptr) {
	if body == nil || length > maxMessage {
		return
	}
	write(s, bridge.Envelope{
		Channel:   unix.BytePtrToString(channel),
		Publisher: unix.BytePtrToString(publisher),
		Message:   unsafe.String(body, length), // written out before the library takes it back
	})
}

// checkCall takes what a call returned. The library's text is asked for with the result as it is, as Agora's examples do.
func (s *session) checkCall(step bridge.Step, result int32) {
	if result < 0 {
		s.fail(bridge.Payload{Step: step, Code: int(result), Text: s.sdk.errorText(result)})
	}
}

// check takes the code that a callback was given.
func (s *session) check(step bridge.Step, code int32) {
	if code != 0 {
		s.fail(bridge.Payload{Step: step, Code: int(code)})
	}
}

// fail ends the process. The daemon decides when to try again.
func (s *session) fail(why bridge.Payload) {
	s.report(bridge.Failed, why)
	os.Exit(1)
}

func (s *session) report(kind string, payload bridge.Payload) {
	write(s, bridge.Report{Type: kind, Payload: payload})
}

func write[Line bridge.Report | bridge.Envelope](s *session, line Line) {
	s.mu.Lock()
	err := s.lines.Encode(line)
	s.mu.Unlock()
	if err != nil {
		os.Exit(1) // the daemon is gone
	}
}
