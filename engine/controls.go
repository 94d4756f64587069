package engine

import "agentd/state"

// act carries out what an input asks for.
func (e *Engine) act(input state.Input) {
	switch {
	case input.Kind == state.ButtonPress && e.machine.State() == state.Speaking:
		events, _ := e.machine.Apply(e.now, state.Input{Source: input.Source, Kind: state.Request, Action: state.AskInterrupt})
		e.result.Events, e.result.Commands = append(e.result.Events, events...), append(e.result.Commands, state.AskInterrupt)
	case input.Kind == state.Request:
		e.result.Commands = append(e.result.Commands, input.Action)
	}
}
