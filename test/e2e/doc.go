// Package e2e tests and benchmarks the built binary through the interfaces that users call,
// with real brokers and sound servers around it.
package e2e
