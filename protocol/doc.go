// Package source is what every source of events shares: the Message that a decoder yields, the typed
// reading of JSON lines, and the decoder for the lines that a device says about itself.
//
// A new source is a package that turns its protocol into Messages. If it has a connection of its own,
// it implements Live.
package protocol
