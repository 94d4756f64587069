package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

const (
	// pluginRecorder is a device that takes sound at any speed, and keeps it in the file played.raw.
	pluginRecorder = `{ type file slave.pcm null file "$DIR/played.raw" }`
	pluginOpen     = "open=agentd setup=S16_LE,48000,1,RW_INTERLEAVED,500,20 "
)

// pluginNoise is a file of random bytes.
func pluginNoise(t *testing.T, size int) (path string, content []byte) {
	content = make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return testbed.WriteFile(t, "noise.raw", string(content)), content
}

func pluginTone(t testing.TB, length time.Duration) string { return testbed.Tone(t, length).Raw(t) }

func TestPluginChangesNoSample(t *testing.T) {
	noise, want := pluginNoise(t, 8*3*2*5003)
	alsa := testbed.NewALSA(t, testbed.Listen(t, "").Socket, pluginRecorder)
	for _, access := range []string{"RW_INTERLEAVED", "RW_NONINTERLEAVED", "MMAP_INTERLEAVED", "MMAP_NONINTERLEAVED"} {
		for _, format := range []string{"S16_LE,48000,2", "S24_3LE,44100,2", "FLOAT_LE,22050,1", "FLOAT64_BE,8000,3", "MU_LAW,8000,1", "U8,11025,6"} {
			alsa.RunApp(fmt.Sprintf("open=agentd setup=%s,%s,100,20 play=%s drain close", format, access, noise))
			assert.True(t, bytes.Equal(want, alsa.Read("played.raw")), "%s %s", access, format)
		}
	}
}

func TestPluginMeasuresEachFormat(t *testing.T) {
	tone := testbed.Tone(t, 300*time.Millisecond)
	for format, options := range map[string]string{
		"S16_LE": "", "S16_BE": "-B", "U16_LE": "-e unsigned", "U8": "-b 8 -e unsigned", "S8": "-b 8 -e signed", "S24_3LE": "-b 24",
		"S24_3BE": "-b 24 -B", "S32_LE": "-b 32", "FLOAT_LE": "-b 32 -e float", "FLOAT_BE": "-b 32 -e float -B", "FLOAT64_LE": "-b 64 -e float",
	} {
		listener := testbed.Listen(t, "")
		raw := tone.Raw(t, strings.Fields(options+" -r 22050 -c 2")...)
		testbed.NewALSA(t, listener.Socket, "null").RunApp(fmt.Sprintf("open=agentd setup=%s,22050,2,RW_NONINTERLEAVED,100,7 play=%s drain close", format, raw))
		listener.AwaitGone()
		require.Len(t, listener.Levels(), 30, format)
		for _, level := range listener.Levels() {
			require.InDelta(t, -12, level, 0.2, format)
		}
	}
}

func TestPluginLevelsArePeaksToATenthOfADecibel(t *testing.T) {
	var pcm []byte
	var want []float64
	for peak := float64(math.MinInt32); peak < -2200; peak *= 0.93 {
		frame := make([]int32, 2*80)
		frame[len(want)%len(frame)] = int32(peak)
		pcm, _ = binary.Append(pcm, binary.LittleEndian, frame)
		want = append(want, 20*math.Log10(peak/math.MinInt32))
	}
	listener, raw := testbed.Listen(t, ""), testbed.WriteFile(t, "steps.raw", string(pcm))
	testbed.NewALSA(t, listener.Socket, "null").RunApp("open=agentd setup=S32_LE,8000,2,RW_INTERLEAVED,4000,1000 play=" + raw + " drain close")
	listener.AwaitGone()
	require.Len(t, listener.Levels(), len(want))
	assert.InDeltaSlice(t, want, listener.Levels(), 0.06)
}

// On this device each write has been played at once, so the last 5 ms of every other one cannot wait for more.
func TestPluginCountsEachLevelOnce(t *testing.T) {
	listener := testbed.Listen(t, "")
	testbed.NewALSA(t, listener.Socket, "null").RunApp("open=agentd setup=S16_LE,48000,1,RW_INTERLEAVED,150,15 queue=1" +
		strings.Repeat(" play="+pluginTone(t, 15*time.Millisecond)+" sleep=5", 20) + " close")
	listener.AwaitGone()
	assert.Len(t, listener.Levels(), 30)
}

func TestPluginKeepsTheSlavesSizes(t *testing.T) {
	alsa := testbed.NewPulseALSA(t, testbed.Listen(t, "").Socket, testbed.StartPulseAudio(t))
	// The pulse plugin wants a whole number of periods, and at least three.
	for _, sizes := range []string{"48000,2,RW_INTERLEAVED,500,125", "16000,1,RW_INTERLEAVED,40,20", "22050,1,RW_INTERLEAVED,100,30"} {
		script := " setup=S16_LE," + sizes + " close"
		assert.Equal(t, alsa.RunApp("open=default"+script), alsa.RunApp("open=agentd"+script), sizes)
	}
}

// pluginRig is the plugin between a real-time device and a listener.
type pluginRig struct {
	*testbed.ALSA
	*testbed.Listener
}

func pluginOnPulse(t *testing.T, server *testbed.SoundServer) pluginRig {
	listener := testbed.Listen(t, "")
	return pluginRig{testbed.NewPulseALSA(t, listener.Socket, server), listener}
}

// signs runs a script to its end, and lists what the plugin said after ready.
func (r pluginRig) signs(script string) string {
	r.RunApp(script)
	r.AwaitGone()
	return strings.Join(r.Signs()[1:], " ")
}

func TestPluginFollowsTheApp(t *testing.T) {
	server := testbed.StartPulseAudio(t)
	short, long := " play="+pluginTone(t, 205*time.Millisecond), " play="+pluginTone(t, 700*time.Millisecond)
	for name, test := range map[string]func(*testing.T, pluginRig){
		"levels come with their play time": func(t *testing.T, r pluginRig) {
			app := r.StartApp(pluginOpen + long + " mark=written wait")
			at, queued := app.Mark("written")
			assert.InDelta(t, 500, queued.Milliseconds(), 150)
			testbed.Until(t, func() bool { return len(r.Levels()) == 70 }, func() string { return fmt.Sprint(r.Levels()) })
			lines := r.Lines("levels")
			assert.WithinDuration(t, at.Add(queued), lines[len(lines)-1].PlayedAt(), 100*time.Millisecond)
		},
		"nothing is sent before the start, and all of it after": func(t *testing.T, r pluginRig) {
			app := r.StartApp(pluginOpen + short + " sleep=200 mark=waiting wait start wait")
			app.Mark("waiting")
			r.Await("ready")
			assert.Equal(t, []string{"ready"}, r.Signs())
			app.Next()
			testbed.Until(t, func() bool { return len(r.Levels()) == 21 }, func() string { return fmt.Sprint(r.Levels()) })
		},
		"a device that was opened long before": func(t *testing.T, r pluginRig) {
			r.StartApp(pluginOpen + "sleep=500" + long + " wait")
			first := r.Await("levels")
			assert.Greater(t, first.PlayedAt().Sub(first.At), 300*time.Millisecond)
		},
		"a drain closes the stream when the sound has played": func(t *testing.T, r pluginRig) {
			r.StartApp(pluginOpen + short + " drain wait")
			assert.Greater(t, r.Await("closed").At.Sub(r.Await("opened").At), 100*time.Millisecond)
		},
		"a drop closes the stream with no further call": func(_ *testing.T, r pluginRig) {
			r.StartApp(pluginOpen + long + " drop wait")
			r.Await("closed")
		},
		"a pause keeps what is queued": func(t *testing.T, r pluginRig) {
			assert.Equal(t, "opened levels closed opened levels closed", r.signs(pluginOpen+long+" pause sleep=600 resume drain close"))
			lines := r.Lines("levels")
			assert.Greater(t, lines[len(lines)-1].PlayedAt().Sub(r.Lines("opened")[1].At), 250*time.Millisecond)
		},
		"an underrun leaves the stream open": func(t *testing.T, r pluginRig) {
			assert.Contains(t, r.RunApp(pluginOpen+"queue=80"+short+" sleep=500"+short+" drain close"), "underrun")
			r.AwaitGone()
			assert.Equal(t, []string{"ready", "opened", "levels", "closed"}, r.Signs())
		},
		"an app that polls": func(t *testing.T, r pluginRig) {
			assert.Equal(t, "opened levels closed", r.signs("open=agentd nonblock setup=S16_LE,48000,1,MMAP_INTERLEAVED,200,20"+long+" drain close"))
			assert.Len(t, r.Levels(), 70)
		},
		"a 16 kHz chime and then a 48 kHz reply": func(t *testing.T, r pluginRig) {
			chime := testbed.Tone(t, 200*time.Millisecond).Raw(t, "-r", "16000")
			assert.Equal(t, "opened levels closed opened levels closed", r.signs(
				"open=agentd setup=S16_LE,16000,1,RW_INTERLEAVED,500,20 play="+chime+" drain setup=S16_LE,48000,1,RW_INTERLEAVED,500,20"+long+" drain close"))
			assert.Len(t, r.Levels(), 20+70)
		},
		"a child that exits leaves the stream alone": func(t *testing.T, r pluginRig) {
			assert.Equal(t, "opened levels closed", r.signs(pluginOpen+long+" fork"+short+" drain close"))
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, pluginOnPulse(t, server)) })
	}
}

func TestPluginOnACard(t *testing.T) {
	play := " play=" + pluginTone(t, 500*time.Millisecond)
	for name, test := range map[string]func(*testing.T, pluginRig){
		"an app whose start threshold is beyond the buffer that it got": func(t *testing.T, r pluginRig) {
			assert.Contains(t, r.RunApp(pluginOpen+play+" close"), "buffer 14400 period 2400")
		},
		"a rewind with no further call": func(t *testing.T, r pluginRig) {
			r.StartApp(pluginOpen + play + " rewind=150 wait")
			rewound := r.Await("rewound")
			lines := r.Lines("levels")
			assert.WithinDuration(t, lines[len(lines)-1].PlayedAt().Add(-150*time.Millisecond), rewound.PlayedAt(), 70*time.Millisecond)
		},
		"a rewind that the slave cannot make adds no sound": func(t *testing.T, r pluginRig) {
			r.Write("asound.conf", `pcm.!default { type plug slave.pcm { type card } }`)
			play := " play=" + testbed.Tone(t, 500*time.Millisecond).Raw(t, "-r", "16000")
			r.RunApp("open=agentd setup=S16_LE,16000,1,RW_INTERLEAVED,300,50" + play + " rewind=100" + play + " drain close")
			r.AwaitGone()
			assert.Len(t, r.Levels(), 90)
		},
		"a drain that does not block": func(t *testing.T, r pluginRig) {
			assert.Contains(t, r.RunApp(pluginOpen+"nonblock"+play+" drain settle close"), "drain -11")
			assert.Greater(t, r.Await("closed").At.Sub(r.Await("opened").At), 400*time.Millisecond)
		},
	} {
		t.Run(name, func(t *testing.T) {
			listener := testbed.Listen(t, "")
			test(t, pluginRig{testbed.NewALSA(t, listener.Socket, "{ type card }"), listener})
		})
	}
}

func TestPluginSendsNothingInSilence(t *testing.T) {
	listener, tone := testbed.Listen(t, ""), pluginTone(t, 100*time.Millisecond)
	testbed.NewALSA(t, listener.Socket, "null").RunApp(pluginOpen + "queue=20 play=" + tone + " silence=3000 sleep=300 silence=3600000 close")
	listener.AwaitGone()
	assert.InDelta(t, 10+300, len(listener.Levels()), 2, "the sound and 3 s after it, of an hour")
}

func TestPluginKeepsThePastUntilTheDaemonAsks(t *testing.T) {
	r := pluginOnPulse(t, testbed.StartPulseAudio(t))
	app := r.StartApp(pluginOpen + "wait queue=80 play=" + pluginTone(t, 200*time.Millisecond) + " silence=600 mark=played hold")
	r.Await("ready")
	r.Tell(`{"levels":false,"sink":"","application":""}`)
	time.Sleep(200 * time.Millisecond) // nothing shows that the plugin has read it
	app.Next()
	app.Mark("played")
	assert.Equal(t, []string{"ready", "opened"}, r.Signs())

	r.Tell(`{"levels":true,"sink":"","application":""}`)
	r.Await("levels")
	require.GreaterOrEqual(t, len(r.Levels()), 80)
	assert.InDelta(t, -12, r.Levels()[0], 0.2)
	assert.InDelta(t, -120, r.Levels()[79], 0)
}

func TestPluginSurvivesDlclose(t *testing.T) {
	listener := testbed.Listen(t, "")
	program := testbed.CompileC(t, "cc", testbed.WriteFile(t, "dlclose.c", `
		#include <dlfcn.h>
		#include <stdio.h>
		int main(void) {
			void *alsa = dlopen("libasound.so.2", RTLD_NOW | RTLD_LOCAL), *first, *second;
			int (*open)(void **, const char *, int, int) = dlsym(alsa, "snd_pcm_open");
			int (*close)(void *) = dlsym(alsa, "snd_pcm_close");
			int (*unload)(void) = dlsym(alsa, "snd_config_update_free_global");
			if (open(&first, "agentd", 0, 0) || close(first) || unload() || open(&second, "agentd", 0, 0) || unload() || dlclose(alsa))
				return 1;
			puts("unloaded");
			fflush(stdout);
			return getchar() != EOF;
		}`))
	cmd, output := testbed.NewALSA(t, listener.Socket, "null").Command(program), new(testbed.Output)
	stdin, feed, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	cmd.Stdin, cmd.Stdout = stdin, output
	app := testbed.StartSoundPlayer(t, cmd)
	output.Await(t, "unloaded")
	testbed.Until(t, func() bool { return len(listener.Lines("ready")) == 2 }, func() string { return "for both devices" })
	listener.HangUp()
	listener.Await("ready") // the thread of the device that was left open still runs
	require.NoError(t, feed.Close())
	app.Wait()
}
