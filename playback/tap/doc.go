// Package tap hears the speaker through a copy of its PCM, and reports the levels to the daemon's socket.
//
// The PCM comes from ALSA's file plugin or from arecord. A tap that stopped reading would stop the user's audio, so
// reading never waits for the daemon. Levels that the daemon cannot take in time are dropped, and the tap reconnects
// by itself. In steady quiet it reads its pipe only ten times a second. Only levels leave the process.
package tap
