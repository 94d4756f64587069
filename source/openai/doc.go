// Package openai decodes the server events of OpenAI's Realtime API, by their current and their beta names.
//
// Over a WebSocket it counts the audio, in PCM or G.711, and so knows how long a reply is and whether it is still playing
// when the user speaks. Over WebRTC it follows the server's output buffer.
//
//	var decoder openai.Decoder
//	event, _ := protocol.Parse(`{"type":"input_audio_buffer.speech_started"}`)
//	message, err := decoder.Decode(now, event, false)
package openai
