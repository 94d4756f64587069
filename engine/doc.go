// Package engine decides the state. It joins the decoders, the end-of-speech detector and the state machine behind
// one entry point, and is pure: the daemon, replay and the benchmarks differ only in where time comes from.
package engine
