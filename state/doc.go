// Package state decides what a voice agent is doing. It is pure: inputs and time go in,
// and events and the next deadline come out.
//
//	machine := state.New(speaker, 30*time.Second)
//	events, _ := machine.Apply(now, state.Input{Kind: state.SetSpeaking, On: true})
//	events = machine.Advance(machine.Deadline())
//
// Each Source has its own flags, mute and link, and the machine shows the highest over all of them.
// Inputs may be lost, repeated or reordered. Whatever their order, each start has its end, thinking and speaking
// always end, and speaking lasts for as long as the Speaker can hear the reply.
package state
