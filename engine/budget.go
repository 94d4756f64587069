package engine

import (
	"errors"
	"fmt"

	"agentd/state"
)

const (
	// MaxLinks is how many socket clients may own a link. Each is a source, with decoders, ids, timers and word times of its own.
	MaxLinks = 32
	// maxChunkMemory is how many bytes all sources' unfinished data-stream messages may take together.
	maxChunkMemory = 1 << 20
)

var (
	errTooManyLinks  = fmt.Errorf("too many clients own a link: the limit is %d; this one's other lines still count, as a script's do", MaxLinks)
	errChunksDropped = errors.New("this source's unfinished data-stream messages were dropped: it had the most, and all sources together may keep 1 MiB")
)

// mayOwnLink reports whether the origin is a source of its own, or has room to become one.
func (c *clients) mayOwnLink(from Origin) bool {
	return from.Client == 0 || c.sourceOf(from) != state.Shared || len(c.owners) < MaxLinks
}

// boundChunks drops the chunks of the sources that keep the most, until all fit in their budget.
// It returns an error, once, if the given source's have been dropped.
func (e *Engine) boundChunks(source state.Source) error {
	own := e.decoders[source]
	for own.agora.ChunkMemory() > 0 {
		largest, total := own, 0
		for _, all := range e.decoders {
			memory := all.agora.ChunkMemory()
			if total += memory; memory > largest.agora.ChunkMemory() {
				largest = all
			}
		}
		if total <= maxChunkMemory {
			break
		}
		largest.agora.DropChunks()
		largest.chunksDropped = true
	}
	if !own.chunksDropped {
		return nil
	}
	own.chunksDropped = false
	return errChunksDropped
}
