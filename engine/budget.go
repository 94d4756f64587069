package engine

import (
	"errors"
	"strconv"

	"agentd/source"
	"agentd/state"
)

const (
	// maxChunkMemory is how many bytes all sources' unfinished data-stream messages may take together.
	maxChunkMemory = 1 << 20
	// maxSoundID is the longest id of a sound or a reply that is kept as it is, in bytes.
	maxSoundID = 64
)

var errChunksDropped = errors.New("this source's unfinished data-stream messages were dropped: it had the most, and all sources together may keep 1 MiB")

// shortSoundID puts a digest in the place of a long id, such as a URL, since every source keeps its last.
func shortSoundID(id string) string {
	if len(id) <= maxSoundID {
		return id
	}
	return strconv.FormatUint(uint64(source.DigestOf(id)), 16)
}

// boundChunks drops the chunks of the sources that keep the most, until all fit in their budget.
// It returns an error, once, if the given source's have been dropped.
func (e *Engine) boundChunks(name state.Source) error {
	own := e.decoders[name]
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
