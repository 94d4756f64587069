// Package source is what the sources share. One with a connection of its own is a package below this one,
// or rtm/login: it is given a Host, turns its protocol into protocol.Messages, and is a retry.Task.
//
// It reports its link to its agent as state.SetLink, and its app going away as state.Gone.
//
// One whose events an app forwards is a [Stack]. It tells a [Turn] each step of the conversation, and the Turn gives the inputs.
package source
