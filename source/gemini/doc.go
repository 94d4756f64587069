// Package gemini decodes the messages of Google's Gemini Live API, in the wire's camelCase or the Python SDK's snake_case.
//
// It counts the audio at the rate in its MIME type, and so knows how long a reply is. Of what the app sends, it reads
// the marks of the user's activity, which push-to-talk needs.
//
//	var decoder gemini.Decoder
//	event, _ := protocol.Parse(`{"serverContent":{"turnComplete":true}}`)
//	message, err := decoder.Decode(now, event, false)
package gemini
