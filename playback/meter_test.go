package playback_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
)

func newMeter(t testing.TB, rate, channels int, encoding playback.Encoding) *playback.Meter {
	meter, err := playback.NewMeter(playback.Format{Rate: rate, Channels: channels, Encoding: encoding})
	require.NoError(t, err)
	return meter
}

func TestMeterReadsEveryEncodingCutAnywhere(t *testing.T) {
	// One sample of minus a half.
	for name, sample := range map[string][]byte{
		"u8": {0x40}, "S8": {0xC0},
		"s16": {0, 0xC0}, "S16_BE": {0xC0, 0},
		"s24": {0, 0, 0xC0, 0}, "S24_BE": {0, 0xC0, 0, 0},
		"s24_3le": {0, 0, 0xC0}, "S24_3BE": {0xC0, 0, 0},
		"S32_LE": {0, 0, 0, 0xC0}, "s32_be": {0xC0, 0, 0, 0},
		"Float": {0, 0, 0, 0xBF}, "FLOAT_BE": {0xBF, 0, 0, 0},
		"FLOAT64_LE": {0, 0, 0, 0, 0, 0, 0xE0, 0xBF}, "FLOAT64_BE": {0xBF, 0xE0, 0, 0, 0, 0, 0, 0},
	} {
		pcm := bytes.Repeat(sample, 2*2*80+5)
		for _, size := range []int{1, 7, len(pcm)} {
			meter := newMeter(t, 8000, 2, playback.Encoding(name))
			var peaks []float32
			for piece := range slices.Chunk(pcm, size) {
				peaks = append(peaks, meter.Peaks(piece)...)
			}
			assert.Equal(t, []float32{0.5, 0.5}, peaks, "%s in pieces of %d", name, size)
		}
	}
}

func TestMeterDoesNotDrift(t *testing.T) {
	assert.Len(t, newMeter(t, 22050, 1, playback.S16LE).Peaks(make([]byte, 2*22050*60)), 6000)
}

func TestMeterStaysWithinFullScale(t *testing.T) {
	pcm, err := binary.Append(nil, binary.LittleEndian, []float32{0.25, float32(math.NaN()), float32(math.Inf(-1)), 3})
	require.NoError(t, err)
	assert.Equal(t, []float32{0.25, 1}, newMeter(t, 200, 1, playback.FloatLE).Peaks(pcm))
	assert.Equal(t, []float32{1}, newMeter(t, 100, 1, playback.Encoding("S32_LE")).Peaks([]byte{0, 0, 0, 0x80}))
}

func TestMeterRefusals(t *testing.T) {
	_, err := playback.NewMeter(playback.Format{Rate: 8000, Channels: 1, Encoding: "MU_LAW"})
	assert.ErrorContains(t, err, "use S16_LE")
	for cause, format := range map[string]playback.Format{
		"sample format": {Rate: 8000, Channels: 1},
		"sample rate":   {Channels: 1, Encoding: playback.Encoding("U8")},
		"channels":      {Rate: 8000, Encoding: playback.Encoding("U8")},
	} {
		_, err := playback.NewMeter(format)
		assert.ErrorContains(t, err, cause)
	}
}

// soxWAV is a quarter second of tone at half scale, and as much silence.
func soxWAV(t *testing.T, format string) []byte {
	path := filepath.Join(t.TempDir(), "tone.wav")
	args := slices.Concat([]string{"-D", "-n"}, strings.Fields(format), []string{path}, strings.Fields("synth 0.25 sine 440 vol 0.5 pad 0 0.25"))
	output, err := exec.Command("sox", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	return file
}

func assertTone(t *testing.T, file []byte) {
	t.Helper()
	levels, err := playback.OpenWAV(bytes.NewReader(file))
	require.NoError(t, err)
	var peaks []float32
	for peak, ok := levels.Next(); ok; peak, ok = levels.Next() {
		peaks = append(peaks, peak)
	}
	require.NoError(t, levels.Err())
	require.Len(t, peaks, 50)
	assert.InDelta(t, 0.5, peaks[10], 0.02)
	assert.Zero(t, peaks[49])
}

func TestWAVFormats(t *testing.T) {
	for _, format := range []string{
		"-r 8000 -b 8", "-r 22050 -b 16", "-r 44100 -b 24 -c 2", "-r 48000 -b 32 -c 6", "-r 16000 -e float -b 32", "-e float -b 64",
		"-b 24 -c 3 -t wavpcm", "-b 32 -t wavpcm", "-b 8 -c 4",
	} {
		t.Run(format, func(t *testing.T) { assertTone(t, soxWAV(t, format)) })
	}
	t.Run("extensible float", func(t *testing.T) {
		file, floats := soxWAV(t, "-r 16000 -b 32"), soxWAV(t, "-r 16000 -e float -b 32")
		require.Equal(t, []byte{0xFE, 0xFF}, file[20:22])
		file[44] = 3 // the sub-format
		copy(file[len(file)-32000:], floats[len(floats)-32000:])
		assertTone(t, file)
	})
}

func TestWAVsFromArecord(t *testing.T) {
	tone := filepath.Join(t.TempDir(), "tone.raw")
	require.NoError(t, os.WriteFile(tone, soxWAV(t, "-r 16000 -b 16")[44:], 0o644))
	config := filepath.Join(t.TempDir(), "asound.conf")
	require.NoError(t, os.WriteFile(config, []byte(`pcm.tone { type plug; slave { format S16_LE; channels 1; rate 16000
		pcm { type file; file "/dev/null"; infile "`+tone+`"; slave.pcm { type null } } } }`), 0o644))
	for _, format := range []string{"U8", "S16_LE", "S24_LE", "S24_3LE", "S32_LE", "FLOAT_LE"} {
		for _, channels := range []string{"1", "2"} {
			t.Run(format+"/"+channels, func(t *testing.T) {
				arecord := exec.Command("arecord", "-q", "-D", "tone", "-f", format, "-c", channels, "-r", "16000", "-s", "8000")
				arecord.Env = []string{"ALSA_CONFIG_PATH=" + config}
				file, err := arecord.Output()
				require.NoError(t, err)
				assertTone(t, file)
			})
		}
	}
}

func TestWAVLengths(t *testing.T) {
	file := soxWAV(t, "-r 16000 -b 16")
	assertTone(t, append(slices.Clone(file), bytes.Repeat([]byte("LIST"), 1000)...))
	for _, streamed := range []uint32{0, 1 << 20, 0x7FFFF000, 0x80000000, 0xFFFFFFFF} {
		binary.LittleEndian.PutUint32(file[40:], streamed)
		assertTone(t, file)
	}
}

func TestWAVRefusals(t *testing.T) {
	for cause, file := range map[string][]byte{
		"not a WAV file":        []byte("ID3 and so on, as in an MP3"),
		"ends before its audio": soxWAV(t, "-b 16")[:38],
		"not plain PCM":         soxWAV(t, "-r 8000 -e mu-law"),
		"3 bytes a block":       slices.Replace(soxWAV(t, "-b 16"), 32, 33, 3),
		"convert it":            soxWAV(t, "-B -b 16"),
		"no format":             []byte("RIFF\x00\x00\x00\x00WAVEdata\x00\x00\x00\x00"),
	} {
		_, err := playback.OpenWAV(bytes.NewReader(file))
		assert.ErrorContains(t, err, cause)
	}
}

// BenchmarkMeter measures a second of 48 kHz stereo.
func BenchmarkMeter(b *testing.B) {
	for encoding, size := range map[playback.Encoding]int{playback.S16LE: 2, playback.Encoding("S32_LE"): 4, playback.FloatLE: 4} {
		b.Run(string(encoding), func(b *testing.B) {
			meter, pcm := newMeter(b, 48000, 2, encoding), make([]byte, 48000*2*size)
			for b.Loop() {
				meter.Peaks(pcm)
			}
		})
	}
}
