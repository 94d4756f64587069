package state

import (
	"hash/maphash"
	"slices"
)

const (
	// rememberedIDs is how many event ids are kept to recognise repeats.
	rememberedIDs = 512
	// MaxIDHistories is how many sources remember their ids by themselves. Any further ones share one history.
	MaxIDHistories = 32
)

// idHistory has the last event ids by hash, so that their length costs no memory.
type idHistory struct {
	hashes []uint64
	next   int
}

// recentIDs are one source's event ids. The zero value has none.
type recentIDs struct {
	// seed keeps them apart from other sources' in a shared history.
	seed    maphash.Seed
	history *idHistory
}

// repeated reports whether the source has sent this id before, and remembers it.
func (m *Machine) repeated(s *source, id string) bool {
	if id == "" {
		return false
	}
	if s.ids.history == nil {
		s.ids = recentIDs{maphash.MakeSeed(), m.newIDHistory()}
	}
	return s.ids.history.repeated(maphash.String(s.ids.seed, id))
}

// newIDHistory gives the shared history if there is no room for another.
func (m *Machine) newIDHistory() *idHistory {
	count := 0
	for _, s := range m.sources {
		if s.ids.history != nil && s.ids.history != &m.sharedIDs {
			count++
		}
	}
	if count >= MaxIDHistories {
		return &m.sharedIDs
	}
	return new(idHistory)
}

func (h *idHistory) repeated(hash uint64) bool {
	if slices.Contains(h.hashes, hash) {
		return true
	}
	if len(h.hashes) < rememberedIDs {
		h.hashes = append(h.hashes, hash)
	}
	h.hashes[h.next] = hash
	h.next = (h.next + 1) % rememberedIDs
	return false
}
