// Package daemon is the loop that carries what the sources say, through the engine, to the outputs.
//
// One goroutine owns all of the state. Sources reach it through channels, and no output can make it wait.
//
// [Main] is the whole of `agentd run`. [Run] serves a config on sockets that the caller has opened.
package daemon
