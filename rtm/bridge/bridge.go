// Package bridge defines the JSON lines between the daemon and agentd-rtm, the process that holds Agora's library.
//
// One process makes one login. It loads the library named by its argument and reports Loaded, takes a Join on
// stdin, and then writes Link reports and one Envelope for each message. After Failed, or when stdin closes, it exits.
package bridge

// Program is the bridge's file name.
const Program = "agentd-rtm"

// The requests.
const (
	Join      = "rtm.join"
	Interrupt = "rtm.interrupt"
	Ping      = "rtm.ping"
)

// Request is a line to the bridge. Secrets travel here, since arguments and the environment can be read by others.
type Request struct {
	Request string `json:"request"`
	AppID   string `json:"app_id,omitempty"`
	License string `json:"license,omitempty"`
	UserID  string `json:"user_id,omitempty"`
	Channel string `json:"channel,omitempty"`
	Token   string `json:"token,omitempty"`
	// AgentID belongs to Interrupt.
	AgentID string `json:"agent_id,omitempty"`
}

// The types of Report.
const (
	// Loaded has the library's version as its Text.
	Loaded = "rtm.loaded"
	// Link is true once subscribed, and false while the library reconnects by itself.
	Link = "link.connected"
	Pong = "rtm.pong"
	// Undelivered says that an Interrupt did not reach the agent.
	Undelivered = "rtm.undelivered"
	// Failed names the Step that ended the login, with Agora's Code or the loader's Text.
	Failed = "rtm.failed"
)

// Report is a line from the bridge about itself.
type Report struct {
	Type    string  `json:"event_type"`
	Payload Payload `json:"payload"`
}

// Payload holds the details of a Report. A positive Code is a callback's. A negative one is what a call returned,
// which is from another list, and comes with the library's Text for it.
type Payload struct {
	Value bool   `json:"value"`
	Step  Step   `json:"step,omitempty"`
	Code  int    `json:"code,omitempty"`
	Text  string `json:"text,omitempty"`
}

// Step is where a login failed.
type Step string

// The steps.
const (
	Load      Step = "load"
	Symbol    Step = "symbol"
	Init      Step = "init"
	License   Step = "license"
	Login     Step = "login"
	Subscribe Step = "subscribe"
	KickedOut Step = "kicked_out"
)

// Envelope is a line from the bridge that carries a channel message.
type Envelope struct {
	Channel   string `json:"channelName"`
	Publisher string `json:"publisher"`
	Message   string `json:"message"`
}

// FirstSharedCode is where the codes of calls and of callbacks start to mean the same. Below it they differ.
const FirstSharedCode = 100

// The codes of Agora's callbacks that get an answer of their own.
const (
	CodeRejected          = 2
	CodeBadUserID         = 3
	CodeBadLoginToken     = 5
	CodeNotAuthorized     = 7
	CodeBadAppID          = 101
	CodeTokenExpired      = 109
	CodeBadToken          = 110
	CodeTokenRequired     = 115
	CodeAlreadySubscribed = 1009
)

// BlamesToken reports whether a code says that the token will not do.
func BlamesToken(code int) bool {
	switch code {
	case CodeBadLoginToken, CodeNotAuthorized, CodeTokenExpired, CodeBadToken, CodeTokenRequired:
		return true
	}
	return false
}
