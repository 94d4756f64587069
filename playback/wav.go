package playback

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-audio/riff"
)

// WAV format tags.
const (
	wavInteger    = 1
	wavFloat      = 3
	wavExtensible = 0xFFFE
)

// unknownWAVLength is the least of the lengths that programs put in a header before they know the real one.
const unknownWAVLength = 0x7FFF0000

// WAVLevels reads a WAV file as levels, one FrameLength at a time, in constant memory.
type WAVLevels struct {
	pcm    io.Reader
	meter  *Meter
	buffer []byte
	peaks  []float32
	err    error
}

// OpenWAV reads the header of an integer or float WAV file.
func OpenWAV(file io.Reader) (*WAVLevels, error) {
	parser := riff.New(file)
	if err := parser.ParseHeaders(); err != nil || parser.Format != riff.WavFormatID {
		return nil, errors.New("not a WAV file; convert it with: sox IN OUT.wav")
	}
	levels := &WAVLevels{pcm: file, buffer: make([]byte, 32<<10)}
	for {
		id, size, err := parser.IDnSize()
		if err != nil {
			return nil, fmt.Errorf("the WAV file ends before its audio: %w", err)
		}
		skip := int64(size) + int64(size%2)
		switch id {
		case riff.FmtID:
			var header [26]byte
			n, _ := io.ReadFull(io.LimitReader(file, skip), header[:]) // a short header is refused as a bad format
			skip -= int64(n)
			if levels.meter, err = wavMeter(header); err != nil {
				return nil, err
			}
		case riff.DataFormatID:
			if levels.meter == nil {
				return nil, errors.New("the WAV file has no format before its audio")
			}
			if size > 0 && size < unknownWAVLength {
				levels.pcm = io.LimitReader(file, int64(size))
			}
			return levels, nil
		}
		if _, err := io.CopyN(io.Discard, file, skip); err != nil {
			return nil, fmt.Errorf("the WAV file ends before its audio: %w", err)
		}
	}
}

// wavMeter reads a format chunk as far as its sub-format, which go-audio drops
// and which alone tells extensible floats from integers.
func wavMeter(header [26]byte) (*Meter, error) {
	le := binary.LittleEndian
	tag, channels, rate, bits := le.Uint16(header[0:]), le.Uint16(header[2:]), le.Uint32(header[4:]), le.Uint16(header[14:])
	if tag == wavExtensible {
		tag = le.Uint16(header[24:])
	}
	// A block is one sample of each channel. arecord pads 24 bits to four bytes, and says so only there.
	block := le.Uint16(header[12:])
	type kind struct{ tag, bytes, padded uint16 }
	encoding, known := map[kind]Encoding{
		{wavInteger, 1, 1}: "U8", {wavInteger, 2, 2}: S16LE, {wavInteger, 3, 3}: "S24_3LE", {wavInteger, 3, 4}: "S24_LE",
		{wavInteger, 4, 4}: "S32_LE", {wavFloat, 4, 4}: FloatLE, {wavFloat, 8, 8}: "FLOAT64_LE",
	}[kind{tag, (bits + 7) / 8, block / max(channels, 1)}]
	if !known {
		return nil, fmt.Errorf("the WAV file is not plain PCM (format %d, %d bits, %d bytes a block); convert it with: sox IN.wav -b 16 -e signed OUT.wav", tag, bits, block)
	}
	return NewMeter(Format{Rate: int(rate), Channels: int(channels), Encoding: encoding})
}

// Next returns the next frame's peak. It reports false after the last whole frame, or once reading has failed.
func (w *WAVLevels) Next() (peak float32, ok bool) {
	for len(w.peaks) == 0 {
		if w.err != nil {
			return 0, false
		}
		var n int
		n, w.err = w.pcm.Read(w.buffer)
		w.peaks = w.meter.Peaks(w.buffer[:n])
	}
	peak, w.peaks = w.peaks[0], w.peaks[1:]
	return peak, true
}

// Err is why reading failed, or nil if it has not.
func (w *WAVLevels) Err() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}
