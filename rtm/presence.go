package rtm

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentd/protocol"
)

// presenceType is numbered as in Agora's native SDKs.
type presenceType int

const (
	presenceSnapshot presenceType = iota + 1
	presenceInterval
	presenceJoin
	presenceLeave
	presenceTimeout
	presenceChanged
)

var presenceNames = []string{"SNAPSHOT", "INTERVAL", "REMOTE_JOIN", "REMOTE_LEAVE", "REMOTE_TIMEOUT", "REMOTE_STATE_CHANGED"}

var (
	presenceKey = aliases{"eventType", "type", "Type"}
	changesKey  = aliases{"stateChanged", "stateItems", "state_items", "StateItems"}
	snapshotKey = aliases{"snapshot", "Snapshot"}
	intervalKey = aliases{"interval", "Interval"}
	membersKey  = aliases{"userStateList", "user_state_list", "UserStateList"}
	userKey     = aliases{"userId", "user_id", "UserId"}
	statesKey   = aliases{"states", "States"}
	itemKey     = aliases{"key", "Key"}
	itemValue   = aliases{"value", "Value"}
	joinedKey   = aliases{"join", "joinUserList", "join_user_list", "JoinUserList"}
	leftKey     = aliases{"leave", "leaveUserList", "leave_user_list", "LeaveUserList"}
	timedOutKey = aliases{"timeout", "timeoutUserList", "timeout_user_list", "TimeoutUserList"}
	usersKey    = aliases{"users", "Users"}
)

// isPresence takes a bare "type" only beside other presence fields, since Alibaba's lines have one too.
func isPresence(line protocol.Object) bool {
	return line.Has("eventType") ||
		presenceKey.isIn(line) && !bodyKey.isIn(line) && (channelKey.isIn(line) || changesKey.isIn(line) || snapshotKey.isIn(line))
}

// presenceEvent is any presence event of any SDK, as who came, who went and who reports what.
type presenceEvent struct {
	kind         presenceType
	channel      string
	joined, left []string
	members      []member
}

// readPresence reports false for a type that says nothing of the channel's members.
func readPresence(line protocol.Object) (event presenceEvent, known bool) {
	kind := line.Value(presenceKey.in(line))
	event.kind = presenceType(slices.Index(presenceNames, kind.Str) + 1)
	if kind.Type == gjson.Number {
		event.kind = presenceType(kind.Int())
	}
	if event.kind < presenceSnapshot || event.kind > presenceChanged {
		return event, false
	}
	event.channel = channelOf(line)
	publisher := line.ID(publisherKey.in(line))
	switch event.kind {
	case presenceJoin:
		event.joined = []string{publisher}
	case presenceLeave, presenceTimeout:
		event.left = []string{publisher}
	case presenceChanged:
		key := changesKey.in(line)
		event.members = []member{readMember(publisher, line.Require(key), key)}
	case presenceSnapshot:
		key := snapshotKey.in(line)
		event.members = readMembers(line.Require(key), key)
	case presenceInterval:
		interval := line.Object(intervalKey.in(line))
		event.joined = readUsers(interval, joinedKey)
		event.left = append(readUsers(interval, leftKey), readUsers(interval, timedOutKey)...)
		event.members = readMembers(interval, membersKey.in(interval))
	}
	return event, true
}

// readUsers reads a list of user ids, bare or wrapped with its count.
func readUsers(interval protocol.Object, name aliases) []string {
	key := name.in(interval)
	o := interval
	if o.Value(key).IsObject() {
		o = o.Object(key)
		key = usersKey.in(o)
	}
	if lone := o.Value(key); !lone.IsArray() && lone.String() != "" {
		return []string{lone.String()}
	}
	var users []string
	if o.Value(key).IsArray() {
		for _, user := range o.Items(key) {
			if user.String() != "" {
				users = append(users, user.String())
			}
		}
	}
	return users
}

// readMembers reads a list of users with their states, bare or wrapped with its count.
func readMembers(o protocol.Object, key string) []member {
	if o.Value(key).IsObject() {
		o = o.Object(key)
		key = membersKey.in(o)
	}
	var members []member
	for _, user := range o.Objects(key) {
		members = append(members, readMember(user.ID(userKey.in(user)), user, statesKey.in(user)))
	}
	return members
}

// member is one user's presence. Any user may set any key to anything, so odd values are passed over.
type member struct {
	id        string
	state     string // the aggregate key, if it names one of an agent's states
	aggregate levels
	flags     levels
	turn      *int64
}

// readMember reads states that are a map, or a list of keys and values.
func readMember(id string, o protocol.Object, key string) member {
	m := member{id: id}
	if states := o.Value(key); states.IsObject() {
		states.ForEach(func(key, value gjson.Result) bool {
			m.set(key.Str, value)
			return true
		})
		return m
	}
	for _, item := range o.Objects(key) {
		m.set(item.String(itemKey.in(item)), item.Value(itemValue.in(item)))
	}
	return m
}

func (m *member) set(key string, value gjson.Result) {
	text := strings.ToLower(value.String())
	switch flag := slices.Index(flagKeys[:], key); {
	case flag >= 0 && text == "true":
		m.flags[flag] = high
	case flag >= 0 && text == "false":
		m.flags[flag] = low
	case key == "turn_id":
		m.turn = new(value.Int())
	case key == "state":
		if levels, known := aggregate(text); known {
			m.state, m.aggregate = text, levels
		}
	}
}

// agentScore is how much a member's keys look like an agent's.
type agentScore int

const (
	notAgent agentScore = iota
	// maybeAgent is a bare "idle", which a person's app might set too.
	maybeAgent
	surelyAgent
)

func (m *member) score() agentScore {
	switch {
	case m.flags != levels{} || m.state != "" && (m.state != "idle" || m.turn != nil):
		return surelyAgent
	case m.state != "":
		return maybeAgent
	}
	return notAgent
}

func (m *member) echo() statesEcho {
	return statesEcho{m.state, m.turn, m.flags[listening].echo(), m.flags[thinking].echo(), m.flags[speaking].echo()}
}

// presenceEcho is the agent's part of a presence event.
type presenceEcho struct {
	Type      string     `json:"eventType"`
	Publisher string     `json:"publisher,omitempty"`
	States    statesEcho `json:"stateChanged,omitzero"`
}

type statesEcho struct {
	State     string `json:"state,omitempty"`
	Turn      *int64 `json:"turn_id,omitempty"`
	Listening *bool  `json:"listening,omitempty"`
	Thinking  *bool  `json:"thinking,omitempty"`
	Speaking  *bool  `json:"speaking,omitempty"`
}
