package rtm

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentd/protocol"
	"agentd/source"
)

// The bounds on data-stream messages that wait for more chunks. Together they hold at most protocol.MaxLine bytes.
const (
	maxPartial = 32
	maxChunks  = 1024
	partialTTL = 30 * time.Second
	// These are about what a message and a chunk take beside their data.
	partialOverhead, chunkOverhead = 512, 64
)

type chunk struct {
	id    string
	index int // from 1
	total int // 0 while the sender does not know it
	data  string
}

func parseChunk(packet string) (chunk, error) {
	fields := strings.SplitN(packet, "|", 4)
	if len(fields) != 4 || fields[0] == "" || len(fields[0]) > source.MaxName {
		return chunk{}, errors.New("want JSON or id|index|total|base64")
	}
	c := chunk{id: fields[0], data: fields[3]}
	var err error
	if c.index, err = strconv.Atoi(fields[1]); err != nil || c.index < 1 || c.index > maxChunks {
		return chunk{}, fmt.Errorf("the chunk's index is not a number from 1 to %d", maxChunks)
	}
	if fields[2] == "???" {
		return c, nil
	}
	if c.total, err = strconv.Atoi(fields[2]); err != nil || c.total < c.index || c.total > maxChunks {
		return chunk{}, fmt.Errorf("the chunk's total is not ??? or a number from its index to %d", maxChunks)
	}
	return c, nil
}

// assembler joins chunks, which may come repeated and in any order.
type assembler struct {
	partials []*partial // oldest first
}

type partial struct {
	id      string
	beganAt time.Duration
	total   int
	last    int // the highest index so far
	size    int
	chunks  map[int]string
}

func (a *assembler) add(now time.Duration, packet string) (whole string, complete bool, err error) {
	c, err := parseChunk(packet)
	if err != nil {
		return "", false, err
	}
	p := a.find(now, c.id)
	if err = p.add(c); err == nil && len(p.chunks) != p.total {
		a.trim()
		return "", false, nil
	}
	a.partials = slices.DeleteFunc(a.partials, func(other *partial) bool { return other == p })
	if err != nil {
		return "", false, err
	}
	whole, err = p.join()
	return whole, err == nil, err
}

func (a *assembler) find(now time.Duration, id string) *partial {
	a.partials = slices.DeleteFunc(a.partials, func(p *partial) bool { return now-p.beganAt > partialTTL })
	if i := slices.IndexFunc(a.partials, func(p *partial) bool { return p.id == id }); i >= 0 {
		return a.partials[i]
	}
	p := &partial{id: strings.Clone(id), beganAt: now, chunks: map[int]string{}}
	a.partials = append(a.partials, p)
	return p
}

// ChunkMemory is about how many bytes the unfinished data-stream messages take.
func (d *Decoder) ChunkMemory() (bytes int) {
	for _, p := range d.chunks.partials {
		bytes += partialOverhead + p.size + len(p.chunks)*chunkOverhead
	}
	return bytes
}

// DropChunks forgets the unfinished data-stream messages.
func (d *Decoder) DropChunks() { d.chunks = assembler{} }

// trim drops the oldest messages until the rest are within bounds.
func (a *assembler) trim() {
	size := 0
	for _, p := range a.partials {
		size += p.size
	}
	for size > protocol.MaxLine || len(a.partials) > maxPartial {
		size -= a.partials[0].size
		a.partials = slices.Delete(a.partials, 0, 1)
	}
}

func (p *partial) add(c chunk) error {
	if p.total == 0 {
		p.total = c.total
	}
	p.last = max(p.last, c.index)
	if p.total != 0 && (p.last > p.total || c.total != 0 && c.total != p.total) {
		return errors.New("the chunks of one message disagree on their total")
	}
	if _, repeated := p.chunks[c.index]; repeated {
		return nil
	}
	if p.size += len(c.data); p.size > protocol.MaxLine {
		return fmt.Errorf("the chunks of one message are over %d KiB", protocol.MaxLine>>10)
	}
	p.chunks[c.index] = strings.Clone(c.data)
	return nil
}

func (p *partial) join() (string, error) {
	encoded := make([]byte, 0, p.size)
	for i := range p.total {
		encoded = append(encoded, p.chunks[i+1]...)
	}
	decoded, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return "", fmt.Errorf("the joined chunks are not base64: %w", err)
	}
	return string(decoded), nil
}
