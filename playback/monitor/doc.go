// Package monitor is the config's playback section, and starts the monitors that it calls for.
//
// The pulse and alsa monitors run inside the daemon. The tap and the app's player report through the socket,
// so there is nothing to start for them.
package monitor
