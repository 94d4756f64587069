// Package livekit decodes the events of a LiveKit AgentSession, and the agent's state attribute as a room member sees it.
//
// LiveKit has no event for a barge-in. It shows as an interrupted message, or as the agent going from speaking to
// listening while the user speaks.
//
//	var decoder livekit.Decoder
//	event, _ := protocol.Parse(`{"type":"agent_state_changed","new_state":"thinking"}`)
//	message, err := decoder.Decode(now, event, false)
package livekit
