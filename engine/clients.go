package engine

import (
	"fmt"
	"slices"

	"agentd/state"
)

// clients knows which source each socket client is. One that owns a link is a source of its own, and all others share one.
type clients struct {
	owners map[uint32]state.Source
	// raised has each flag, and the mute, that a client has set in the shared source and nobody has changed since.
	raised []raised
}

type raised struct {
	client uint32
	kind   state.Kind
}

func (c *clients) sourceOf(from Origin) state.Source {
	if from.Client == 0 {
		return from.Name
	}
	return c.owners[from.Client] // which is state.Shared for a client that owns no link
}

// note remembers who set what in the shared source.
func (c *clients) note(from Origin, input state.Input) {
	if input.Source != state.Shared {
		return
	}
	lowersFlags := input.Kind == state.Clear || input.Kind == state.ReleaseLink || input.Kind == state.SetLink && !input.On
	c.raised = slices.DeleteFunc(c.raised, func(r raised) bool {
		return r.kind == input.Kind || lowersFlags && r.kind.SetsFlag() || input.Kind == state.Gone
	})
	if input.On && (input.Kind.SetsFlag() || input.Kind == state.SetMuted) {
		c.raised = append(c.raised, raised{from.Client, input.Kind})
	}
}

// promote makes a client a source of its own. It returns the inputs that move what the client has raised to that source,
// where the client's later lines will lower it.
func (c *clients) promote(from Origin) (moves []state.Input) {
	if from.Client == 0 || c.sourceOf(from) != state.Shared {
		return nil
	}
	if c.owners == nil {
		c.owners = map[uint32]state.Source{}
	}
	own := state.Source(fmt.Sprint("app-", from.Client))
	c.owners[from.Client] = own
	c.raised = slices.DeleteFunc(c.raised, func(r raised) bool {
		if r.client == from.Client {
			moves = append(moves, state.Input{Source: own, Kind: r.kind, On: true}, state.Input{Source: state.Shared, Kind: r.kind})
		}
		return r.client == from.Client
	})
	return moves
}

// leave forgets a client, and gives its source if it owned one.
func (c *clients) leave(from Origin) (source state.Source, owned bool) {
	source, owned = c.owners[from.Client]
	delete(c.owners, from.Client)
	return source, owned
}
