package main

import (
	"github.com/ebitengine/purego"
)

// sdk is the part of RTSA Lite's C interface that agentd uses. A negative result is an error code.
type sdk struct {
	version     func() string
	errorText   func(result int32) string
	start       func(appID *byte, handler *rtcHandler, options *serviceOptions) int32
	finish      func() int32
	login       func(userID, token *byte, handler *rtmHandler) int32
	logout      func() int32
	subscribe   func(channel *byte) int32
	unsubscribe func(channel *byte) int32
	send        func(userID, body *byte, length uintptr, id uint32, kind int32, customType *byte) int32
}

// bind finds each function in the library, and returns the name of the first that is missing.
func (s *sdk) bind(library uintptr) (missing string) {
	for _, symbol := range []struct {
		name     string
		function any
	}{
		// First, since it is what tells a library that is too old. Version numbers do not.
		{"agora_rtm_subscribe", &s.subscribe},
		{"agora_rtc_get_version", &s.version},
		{"agora_rtc_err_2_str", &s.errorText},
		{"agora_rtc_init", &s.start},
		{"agora_rtc_fini", &s.finish},
		{"agora_rtm_login", &s.login},
		{"agora_rtm_logout", &s.logout},
		{"agora_rtm_unsubscribe", &s.unsubscribe},
		{"agora_rtm_send_data", &s.send},
	} {
		address, err := purego.Dlsym(library, symbol.name)
		if err != nil {
			return symbol.name
		}
		purego.RegisterFunc(symbol.function, address)
	}
	return ""
}

// The values of the C enums that agentd uses.
const (
	eventLogin   = 0
	eventKickOut = 1
	eventExit    = 2

	stringMessage = 1

	sendReceived = 1
)

// serviceOptions has the C layout on 32 and 64 bits. Blank fields keep Agora's defaults.
type serviceOptions struct {
	_   uint32   // area
	_   [64]byte // product id
	log struct {
		disable bool
		_       bool       // leave secrets unmasked
		_       int32      // level
		_       [3]uintptr // path, tag, print function
	}
	license [33]byte
	_       [256]byte // two flags, and room for what later releases add
}

// rtcHandler is a table of callbacks that grows with each release, so it has room to spare.
type rtcHandler struct {
	_                [5]uintptr
	onLicenseFailure uintptr
	_                [122]uintptr
}

// rtmHandler has every callback set, in case the library does not check for null.
type rtmHandler struct {
	onEvent           uintptr
	onPeerMessage     uintptr
	onSendResult      uintptr
	onSubscribeResult uintptr
	onChannelMessage  uintptr
	onPublishResult   uintptr
	_                 [26]uintptr
}

// cString returns text with a NUL after it, or null for no text.
func cString(text string) *byte {
	if text == "" {
		return nil
	}
	return &append([]byte(text), 0)[0]
}
