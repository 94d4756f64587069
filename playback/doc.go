// Package playback knows whether a voice agent's reply can still be heard.
//
// A [Detector] takes [Observation]s from the monitors in the sub-packages, and the app's own player reports,
// and tells a state.Machine when each reply has ended. It picks the best evidence for every reply, tells the reply
// from chimes, music and noise, and learns what each source's word is worth as it goes.
// It is pure: time is an argument, so a conversation runs the same live and in a replay.
//
// A [Meter] turns PCM into the levels that an Observation carries, and [OpenWAV] does the same for a file.
//
// The detector has four stages, and its parameters are in parameters.go:
//
//  1. segments.go cuts each stream's levels into speech, tones, steady sound and silence.
//  2. attribution.go says which of those are the reply.
//  3. estimates.go turns what the source has said into moments, and trust.go learns how far each is off.
//  4. decision.go ends the reply, sentences.go does so on the player's report, unheard.go without levels, and resume.go takes an end back.
package playback
