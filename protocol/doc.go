// Package protocol is what agentd says and understands, in no vendor's terms: the lines that any app may send,
// the Message that every decoder yields, the payloads of the state and of events, and the status.
//
//	line, _ := protocol.Parse(`{"event_type":"state.speaking","payload":{"value":true}}`)
//	message, _ := protocol.Decode(line)
package protocol
