package tap

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"agentd/internal/rawio"
	"agentd/internal/wake"
	"agentd/playback"
)

// readSize is a whole pipe of the usual size, so that one read takes all that has been written.
const readSize = 64 << 10

// Run reports the levels of in through connections from dial, and returns when in has ended and been heard.
// A daemon that cannot be reached is no error. If ctx ends first, Run returns at once, and in is drained for as long
// as the process lives. If the format is bad, Run drains in before it says so.
func Run(ctx context.Context, in io.Reader, format playback.Format, dial func() (net.Conn, error)) error {
	meter, err := playback.NewMeter(format)
	if err != nil {
		drain(ctx, in)
		return err
	}
	var mu sync.Mutex
	queue := &queue{began: time.Now()}
	changed, failed := make(chan struct{}, 1), make(chan error, 1)
	pause := pauser(in)
	source, release := openInput(in)
	timer := rawio.NewTimer(changed)
	defer timer.Close()
	go func() {
		defer release()
		pcm := make([]byte, readSize)
		for err := error(nil); err == nil; {
			var n int
			n, err = source.Read(pcm)
			peaks := meter.Peaks(pcm[:n])
			mu.Lock()
			queue.add(time.Now(), peaks)
			if err != nil {
				queue.end(time.Now())
				failed <- err
			}
			idle := queue.idle()
			mu.Unlock()
			wake.Signal(changed)
			if idle && n < len(pcm) { // a full read leaves more behind
				release()
				pause()
			}
		}
	}()

	daemon := link{dial: dial}
	defer daemon.hangUp()
	daemon.connect()
	wake.Signal(changed)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
		mu.Lock()
		next := queue.take(time.Now())
		mu.Unlock()
		daemon.levels(next.peaks)
		if next.stopped {
			daemon.closeStream()
		}
		if next.ended {
			if err := <-failed; !errors.Is(err, io.EOF) {
				return err
			}
			return nil
		}
		if next.stopped {
			timer.Stop()
		} else {
			timer.Reset(next.wait)
		}
	}
}

// drain reads in until it or ctx ends. It is for a tap that cannot start, and must not take the user's audio down with it.
func drain(ctx context.Context, in io.Reader) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.Discard, in)
	}()
	select {
	case <-ctx.Done():
	case <-drained:
	}
}
