package engine

// AgoraAgents lists the user ids of the agents whose lines apps forward.
func (e *Engine) AgoraAgents() (ids []string) {
	for _, all := range e.decoders {
		if id := all.agora.Agent(); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}
