// Package rtm follows an Agora Conversational AI agent.
//
// A [Decoder] turns Agora's lines into state inputs: state messages, bare or in any SDK's envelope; presence;
// barge-ins, errors, transcripts, word times and metrics; and the chunks of the RTC data stream. Agora says many
// things twice, and the decoder passes each on once. It does no I/O: package login holds agentd's own connection.
//
//	var decoder rtm.Decoder
//	line, _ := protocol.Parse(`{"object":"message.state","state":"speaking"}`)
//	message, err := decoder.Decode(now, line)
package rtm
