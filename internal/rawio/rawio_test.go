package rawio_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/rawio"
)

func newPipe(t *testing.T) (in, out *os.File) {
	in, out, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { in.Close(); out.Close() })
	return in, out
}

func TestMoreThanAPipeHoldsArrivesWholeAndThenEnds(t *testing.T) {
	in, out := newPipe(t)
	sent := make([]byte, 4<<20)
	_, _ = rand.Read(sent)
	go func() {
		defer out.Close()
		n, err := rawio.New(out).Write(sent)
		assert.NoError(t, err)
		assert.Equal(t, len(sent), n)
	}()
	got, err := io.ReadAll(rawio.New(in))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))
}

func TestAWriteThatTimesOutSaysHowMuchWent(t *testing.T) {
	in, out := newPipe(t)
	require.NoError(t, out.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	n, err := rawio.New(out).Write(make([]byte, 4<<20))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	out.Close()
	got, err := io.ReadAll(in)
	require.NoError(t, err)
	assert.Len(t, got, n)
}

func TestClosingEndsAReadAndFailsAWrite(t *testing.T) {
	in, out := newPipe(t)
	time.AfterFunc(10*time.Millisecond, func() { in.Close() })
	_, err := rawio.New(in).Read(make([]byte, 1))
	require.Error(t, err)
	require.Eventually(t, func() bool {
		_, err = rawio.New(out).Write([]byte{1})
		return err != nil
	}, 30*time.Second, time.Millisecond)
	assert.ErrorIs(t, err, syscall.EPIPE)
}
