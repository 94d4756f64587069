// Package pulse hears the speaker through PulseAudio, or through PipeWire's PulseAudio server.
//
// It follows each playback stream by itself, so that the detector can tell a reply from music on the same sink.
// Streams opening and closing are always reported, from the server's own events. Levels are recorded only while
// armed, and a microphone is never opened. Every report is held back until its sound has left the sink.
//
// The package speaks the few commands of the native protocol that it needs. A [Monitor] makes one
// connection at a time, and retry.Supervise brings it back after the server starts late, restarts or freezes.
package pulse
