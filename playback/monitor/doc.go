// Package monitor holds what the monitors share: the config's playback section, and the [Merger] of their reports.
//
// The pulse and alsa monitors run inside the daemon. The tap and the app's player report through the socket.
package monitor
