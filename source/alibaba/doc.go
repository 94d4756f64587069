// Package alibaba decodes the events of Alibaba Cloud's AICallKit agents, as an app forwards them to the socket.
//
// It reads the call agent's data-channel messages as they are (state, error, leaving, interruption and subtitles),
// and the chat agent's engine, response, play and message states, by number or by any platform's name.
// Messages that carry tokens are never read.
//
//	var decoder alibaba.Decoder
//	line, _ := protocol.Parse(`{"type":1001,"data":{"state":3}}`)
//	message, err := decoder.Decode(now, line)
package alibaba
