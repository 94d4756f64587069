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
	// made has each timer and notice there, and the volume, with the client that spoke of it last.
	made []made
}

type made struct {
	client uint32
	// move is the input that takes it to another source.
	move state.Input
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

// noteIndicator remembers who made a timer or a notice, or gave the volume, in the shared source.
// It forgets those that have ended, which bounds its memory.
func (c *clients) noteIndicator(from Origin, input state.Input, exists func(move state.Input) bool) {
	var move state.Input
	switch {
	case input.Source != state.Shared:
		return
	case input.Kind.OfTimer():
		move.Kind, move.Timer.ID = state.AdoptTimer, input.Timer.ID
	case input.Kind.OfNotice():
		move.Kind, move.Notice.ID = state.AdoptNotice, input.Notice.ID
	case input.Kind == state.SetVolume:
		move.Kind, move.Volume = state.SetVolume, input.Volume
	default:
		return
	}
	c.made = slices.DeleteFunc(c.made, func(m made) bool {
		return m.move.Kind == move.Kind && m.move.Timer == move.Timer && m.move.Notice == move.Notice
	})
	c.made = slices.DeleteFunc(append(c.made, made{from.Client, move}), func(m made) bool { return !exists(m.move) })
}

// promote makes a client a source of its own. It returns the inputs that move what the client has raised or made to that source,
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
	c.made = slices.DeleteFunc(c.made, func(m made) bool {
		if m.move.Source = own; m.client == from.Client {
			moves = append(moves, m.move)
		}
		return m.client == from.Client
	})
	return moves
}

// leave forgets a client, and gives its source if it owned one.
func (c *clients) leave(from Origin) (source state.Source, owned bool) {
	source, owned = c.owners[from.Client]
	delete(c.owners, from.Client)
	return source, owned
}
