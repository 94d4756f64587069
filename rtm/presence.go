package rtm

import (
	"slices"
	"time"

	"agentd/protocol"
	"agentd/state"
)

// presenceEcho is the agent's part of a presence event.
type presenceEcho struct {
	Type      string `json:"eventType"`
	Publisher string `json:"publisher,omitempty"`
	States    struct {
		State     string `json:"state,omitempty"`
		Turn      *int64 `json:"turn_id,omitempty"`
		Listening *bool  `json:"listening,omitempty"`
		Thinking  *bool  `json:"thinking,omitempty"`
		Speaking  *bool  `json:"speaking,omitempty"`
	} `json:"stateChanged,omitzero"`
}

func (l level) echo() *bool {
	if l == unsaid {
		return nil
	}
	return new(l == high)
}

// presence takes what a presence event says of the agent. One that changes nothing gives the zero Message.
func (d *Decoder) presence(now time.Duration, line protocol.Object) (protocol.Message, error) {
	event, known := readPresence(line)
	if !known {
		return protocol.Message{}, protocol.ErrUnknown
	}
	if err := line.Err(); err != nil {
		return protocol.Message{}, err
	}
	echo := presenceEcho{Type: presenceNames[event.kind-1]}
	var inputs []state.Input
	agent, present := d.findAgent(now, event)
	joined := slices.ContainsFunc(event.joined, d.isAgent)
	switch {
	case !joined && slices.ContainsFunc(event.left, d.isAgent),
		event.kind == presenceSnapshot && !present && d.agent.id != "" && now >= d.flags.freshUntil:
		d.Reset()
		d.agent.left = true
		inputs = []state.Input{{Kind: state.SetLink, On: false}}
	case present || joined:
		if present {
			inputs = d.agentPresence(now, event.kind, agent)
			states := &echo.States
			states.State, states.Turn = agent.state, agent.turn
			states.Listening, states.Thinking, states.Speaking = agent.flags[listening].echo(), agent.flags[thinking].echo(), agent.flags[speaking].echo()
		}
		if d.agent.left {
			d.agent.left = false
			inputs = slices.Insert(inputs, 0, state.Input{Kind: state.SetLink, On: true})
		}
	}
	if len(inputs) == 0 {
		return protocol.Message{}, nil
	}
	echo.Publisher = d.Agent()
	return protocol.Message{Type: "presence", Inputs: inputs, Echo: protocol.Echo(&echo)}, nil
}

// isAgent takes an event that names nobody to be about the agent.
func (d *Decoder) isAgent(user string) bool { return user == "" || user == d.Agent() }

// findAgent picks the known agent from an event's members or, if the place is free, whoever looks most like one.
func (d *Decoder) findAgent(now time.Duration, event presenceEvent) (agent member, found bool) {
	if i := slices.IndexFunc(event.members, func(m member) bool { return d.isAgent(m.id) }); i >= 0 {
		return event.members[i], true
	}
	vacant := d.agent.id == "" || d.agent.left || event.kind == presenceSnapshot
	if d.AgentID != "" || !vacant && now < d.agent.heldUntil {
		return member{}, false
	}
	for _, m := range event.members {
		if m.likeness() > agent.likeness() {
			agent = m
		}
	}
	return agent, agent.likeness() == surely || agent.likeness() == perhaps && (d.agent.id == "" || d.agent.left)
}

func (d *Decoder) agentPresence(now time.Duration, kind presenceType, agent member) []state.Input {
	if kind == presenceSnapshot || !d.isAgent(agent.id) {
		d.flags.resubscribed(now)
	}
	d.agent.heard(now, agent.id)
	inputs := d.flags.reportAll(now, byFlagPresence, agent.flags)
	if d.flags.turn.overtaken(now, agent.turn) {
		return inputs
	}
	return append(inputs, d.flags.reportAll(now, byAggregatePresence, agent.aggregate)...)
}

// turnOrder orders aggregate presence, which has no time but its turn.
// It only holds briefly, since a new agent counts from zero again.
type turnOrder struct {
	newest int64
	until  time.Duration
}

func (t *turnOrder) overtaken(now time.Duration, turn *int64) bool {
	if turn == nil {
		return false
	}
	if *turn < t.newest && now < t.until {
		return true
	}
	t.newest, t.until = *turn, now+lateness
	return false
}
