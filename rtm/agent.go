package rtm

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agentd/source"
	"agentd/state"
)

// agentHold is how long after the agent's last message no other user's presence is taken for an agent's.
const agentHold = 30 * time.Second

// agent is what is known of the user who publishes state.
type agent struct {
	configuredID string
	id           string // of the last publisher
	heldUntil    time.Duration
	left         bool
	flags        flags
	channel      channel
}

func (a *agent) heard(now time.Duration, publisher string) {
	if publisher != "" && publisher != a.id && len(publisher) <= source.MaxName {
		a.id = strings.Clone(publisher)
	}
	a.heldUntil = now + agentHold
}

// is takes an event that names nobody to be about the agent.
func (a *agent) is(user string) bool { return user == "" || user == cmp.Or(a.configuredID, a.id) }

// hasLeft reports whether the agent left, or is missing from a snapshot of its channel that is newer than its last message.
func (a *agent) hasLeft(now time.Duration, event presenceEvent) bool {
	if event.kind == presenceSnapshot {
		_, present := a.find(now, event)
		ownChannel := event.channel == "" || event.channel == a.channel.name
		return !present && ownChannel && a.id != "" && now >= a.flags.freshUntil
	}
	return slices.ContainsFunc(event.left, a.is) && !slices.ContainsFunc(event.joined, a.is)
}

// move takes an event of another channel, and reports whether the conversation has gone there.
func (a *agent) move(now time.Duration, event presenceEvent) (inputs []state.Input, moved bool) {
	if event.kind == presenceSnapshot {
		a.channel.subscribed = strings.Clone(event.channel)
	}
	showsAgent := slices.ContainsFunc(event.members, func(m member) bool {
		return m.score() == surelyAgent && (a.configuredID == "" || a.is(m.id)) || a.left && a.is(m.id)
	})
	returned := a.left && slices.ContainsFunc(event.joined, a.is)
	if !showsAgent && !returned || !a.channel.mayMove(now, event.channel, a.flags.busy()) {
		return nil, false
	}
	wasBusy := a.flags.busy()
	a.flags.resubscribed(now)
	if wasBusy && !a.flags.busy() {
		inputs = []state.Input{{Kind: state.Clear}}
	}
	a.heldUntil = 0
	a.channel.heard(now, event.channel)
	return inputs, true
}

// update takes the agent's return and its states from a presence event.
func (a *agent) update(now time.Duration, event presenceEvent) (inputs []state.Input, echo statesEcho) {
	found, present := a.find(now, event)
	if a.left && (present || slices.ContainsFunc(event.joined, a.is)) {
		a.left = false
		inputs = append(inputs, source.Raise(state.SetLink))
	}
	if !present {
		return inputs, echo
	}
	if event.kind == presenceSnapshot || !a.is(found.id) {
		a.flags.resubscribed(now)
	}
	a.heard(now, found.id)
	a.channel.heard(now, event.channel)
	inputs = append(inputs, a.flags.reportAll(now, byFlagPresence, found.flags)...)
	if !a.flags.turn.overtaken(now, found.turn) {
		inputs = append(inputs, a.flags.reportAll(now, byAggregatePresence, found.aggregate)...)
	}
	return inputs, found.echo()
}

// find picks the known agent from an event's members or, if that may be replaced, whoever looks most like one.
func (a *agent) find(now time.Duration, event presenceEvent) (best member, found bool) {
	if i := slices.IndexFunc(event.members, func(m member) bool { return a.is(m.id) }); i >= 0 {
		return event.members[i], true
	}
	absent := a.id == "" || a.left
	if a.configuredID != "" || !absent && event.kind != presenceSnapshot && now < a.heldUntil {
		return member{}, false
	}
	for _, m := range event.members {
		if m.score() > best.score() {
			best = m
		}
	}
	return best, best.score() == surelyAgent || best.score() == maybeAgent && absent
}
