package playback

import (
	"encoding/binary"
	"math"
	"strings"
)

// Encoding is how one sample is stored, by ALSA's name for it in any case.
// Without a byte order, as in s16, it is little-endian.
type Encoding string

// The encodings that other packages ask for by name.
const (
	S16LE   Encoding = "S16_LE"
	FloatLE Encoding = "FLOAT_LE"
)

// peakFunc returns the highest magnitude among whole samples, with full scale at 1.
type peakFunc func(pcm []byte) float32

// layout returns the bytes in a sample, or zero for an unknown encoding, and how to measure samples.
func (e Encoding) layout() (size int, peak peakFunc) {
	le, be := binary.LittleEndian, binary.BigEndian
	switch strings.ToUpper(strings.TrimSpace(string(e))) {
	case "U8":
		return integers(1, func(b []byte) uint32 { return uint32(b[0]^0x80) << 24 })
	case "S8":
		return integers(1, func(b []byte) uint32 { return uint32(b[0]) << 24 })
	case "S16_LE", "S16":
		return 2, peakS16LE
	case "S16_BE":
		return integers(2, func(b []byte) uint32 { return uint32(be.Uint16(b)) << 16 })
	case "S24_LE", "S24": // The sample is in the low three bytes of four.
		return integers(4, func(b []byte) uint32 { return le.Uint32(b) << 8 })
	case "S24_BE":
		return integers(4, func(b []byte) uint32 { return be.Uint32(b) << 8 })
	case "S24_3LE":
		return integers(3, func(b []byte) uint32 { return uint32(b[2])<<24 | uint32(le.Uint16(b))<<8 })
	case "S24_3BE":
		return integers(3, func(b []byte) uint32 { return uint32(be.Uint16(b))<<16 | uint32(b[2])<<8 })
	case "S32_LE", "S32":
		return integers(4, le.Uint32)
	case "S32_BE":
		return integers(4, be.Uint32)
	case "FLOAT_LE", "FLOAT":
		return floats(4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) })
	case "FLOAT_BE":
		return floats(4, func(b []byte) float32 { return math.Float32frombits(be.Uint32(b)) })
	case "FLOAT64_LE", "FLOAT64":
		return floats(8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) })
	case "FLOAT64_BE":
		return floats(8, func(b []byte) float32 { return float32(math.Float64frombits(be.Uint64(b))) })
	}
	return 0, nil
}

// peakS16LE spares the commonest encoding a call for each sample.
func peakS16LE(pcm []byte) float32 {
	var low, high int32
	for ; len(pcm) >= 2; pcm = pcm[2:] {
		sample := int32(int16(binary.LittleEndian.Uint16(pcm)))
		low, high = min(low, sample), max(high, sample)
	}
	return float32(max(-low, high)) / (1 << 15)
}

// integers measures samples that read returns with their sign in the top bit.
func integers(size int, read func([]byte) uint32) (int, peakFunc) {
	return size, func(pcm []byte) float32 {
		var low, high int32
		for ; len(pcm) >= size; pcm = pcm[size:] {
			sample := int32(read(pcm))
			low, high = min(low, sample), max(high, sample)
		}
		return max(-float32(low), float32(high)) / (1 << 31)
	}
}

func floats(size int, read func([]byte) float32) (int, peakFunc) {
	return size, func(pcm []byte) float32 {
		var peak float32
		for ; len(pcm) >= size; pcm = pcm[size:] {
			// Unlike max, a comparison passes over NaN.
			if magnitude := float32(math.Abs(float64(read(pcm)))); magnitude > peak {
				peak = magnitude
			}
		}
		return min(peak, 1)
	}
}
