package bench

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
)

// Options say how much of a world to play. There must be at least one voice, device and reply.
type Options struct {
	Voices           []Voice
	Devices, Replies int
	Seed             uint64
	// Monitor, if set, is every device's, unless the world needs another.
	Monitor MonitorKind
}

// Run plays a world's devices in parallel. The same options give the same result.
func Run(world World, options Options) (Result, error) {
	replies, errs := make([][]Reply, options.Devices), make([]error, options.Devices)
	var running sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i := range options.Devices {
		cores <- struct{}{}
		running.Go(func() {
			replies[i], errs[i] = runDevice(world, options, i)
			<-cores
		})
	}
	running.Wait()
	if err := cmp.Or(errs...); err != nil {
		return Result{}, err
	}
	return newResult(slices.Concat(replies...)), nil
}

// session draws one device's session, which depends on no other device or world.
func (w World) session(options Options, index int) *session {
	r := random{rand.New(rand.NewPCG(options.Seed, uint64(crc32.ChecksumIEEE([]byte(w.Name)))<<32|uint64(index)))}
	d := drawDevice(r, options.Voices[index%len(options.Voices)])
	if options.Monitor != "" {
		d.Monitor = drawMonitor(r, options.Monitor)
	}
	for _, vary := range w.variations {
		vary(r, &d)
	}
	return drawSession(r, d, options.Replies)
}

func runDevice(world World, options Options, index int) ([]Reply, error) {
	s := world.session(options, index)
	events, err := s.play()
	if err != nil {
		return nil, fmt.Errorf("%s, device %d: %w", world.Name, index+1, err)
	}
	d, replies := s.device, make([]Reply, len(s.turns))
	for i, t := range s.turns {
		r := judge(t, events)
		r.Device, r.Number, r.device, r.timers = index+1, i+1, &d, s.timerEnds(t)
		replies[i] = r
	}
	return replies, nil
}
