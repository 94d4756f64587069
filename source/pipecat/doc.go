// Package pipecat decodes the RTVI messages of a Pipecat bot.
//
// It follows the user's speech, the LLM, tool calls and the bot's speech. It does not read user-mute-started,
// which means that the pipeline ignores the user while the microphone stays open.
//
//	var decoder pipecat.Decoder
//	event, _ := protocol.Parse(`{"label":"rtvi-ai","type":"bot-started-speaking"}`)
//	message, err := decoder.Decode(now, event, false)
package pipecat
