// Package xiaozhi decodes the JSON messages between a XiaoZhi device and its server.
//
// It needs both directions, since only the device says when it listens. In realtime mode it listens during a reply too.
//
//	var decoder xiaozhi.Decoder
//	event, _ := protocol.Parse(`{"type":"listen","state":"start","mode":"auto"}`)
//	message, err := decoder.Decode(now, event, false)
package xiaozhi
