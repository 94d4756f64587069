// Package playback knows whether a voice agent's reply can still be heard.
//
// A [Detector] takes [Observation]s from the monitors in the sub-packages, and the app's own player reports,
// and tells a state.Machine when each reply has ended. It picks the best evidence for every reply, tells the reply
// from chimes, music and noise, and learns the device's delay, the server's bias and the noise floor as it goes.
// It is pure: time is an argument, so a conversation runs the same live and in a replay.
//
// A [Meter] turns PCM into the levels that an Observation carries, and [OpenWAV] does the same for a file.
//
// To follow a verdict, read judge.go (which evidence), monitorstate.go (which stream), track.go (what is sound)
// and calibration.go (whether a silence is the end).
package playback
