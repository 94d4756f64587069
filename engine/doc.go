// Package engine decides the state. It joins the decoders, the end-of-speech detector and the state machine behind
// one entry point, and is pure: the daemon, replay and the benchmarks differ only in where time comes from.
//
//	e := engine.New(settings)
//	result, err := e.Handle(now, engine.Origin{Client: 7}, engine.Message{Line: &line})
//	result, _ = e.Handle(e.Snapshot().Deadline, engine.Origin{}, engine.Message{}) // time passes
package engine
