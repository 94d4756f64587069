//go:build pi

package pi

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/playback"
)

const (
	// makeSpeech writes speech.wav, of 5.6 s, and greeting.wav, of 2 s. Each .raw has the same samples.
	makeSpeech = `cd "$1"
		flite -voice slt -o speech.wav -t 'Tomorrow will be warm and sunny in the morning with a little rain moving in from the west by early evening'
		flite -voice slt -o greeting.wav -t 'Hello and how can I help you'
		for name in speech greeting; do tail -c +45 $name.wav >$name.raw; done`

	// minLead is how far ahead of the sound's end the server's false must be for a turn to show anything.
	// It is well beyond playback.blind_tail.
	minLead = 1200 * time.Millisecond
	// maxLate is how long the pin may outlast the sound. These are a source's first replies, and its false is no guide,
	// so the detector waits out the 2 s that a pause could last.
	maxLate = 2400 * time.Millisecond
	// soundPinLag is how far that pin is behind the card: the rest of a block of 20 ms, the next block, and the kernel's tick.
	soundPinLag = 50 * time.Millisecond
)

// rtcPlays is a script that hands a clip to guest/bin/rtc-app.
func rtcPlays(clip string) string { return "ln /home/pi/" + clip + ".raw /home/pi/reply" }

// userRuns is a script of one command, run as the logged-in user.
func userRuns(command string) string {
	return "runuser -u pi -- env XDG_RUNTIME_DIR=/run/user/1000 " + command
}

// turn plays a reply as a voice agent would, with the server's false some seconds after its true.
func (b *board) turn(t *testing.T, play string, seconds float64) trace {
	t.Helper()
	b.start(t, fmt.Sprintf("server=$(output-pin %d)\n", serverPin)+
		send("thinking", true)+"sleep 0.5\n"+send("speaking", true)+send("thinking", false)+"echo 1 >$server\n"+
		fmt.Sprintf("%s &\nsleep %g\n", play, seconds)+
		send("speaking", false)+"echo 0 >$server; wait $!")
	pins := b.watchTurn(t)
	output, ok := b.finish(t)
	require.True(t, ok, output)
	return pins
}

// followsSpeech plays two replies, whose falses are so far apart that no fixed wait suits both.
func (b *board) followsSpeech(t *testing.T, monitor playback.Monitor, first, second string) {
	t.Helper()
	b.requireFollowed(t, b.turn(t, first, 3.5), monitor)
	b.requireFollowed(t, b.turn(t, second, 1), monitor)
}

func (b *board) requireFollowed(t *testing.T, pins trace, monitor playback.Monitor) {
	t.Helper()
	server, sound, light := pins.lastFall(t, serverPin), pins.lastFall(t, soundPin), pins.lastFall(t, speakingPin)
	t.Logf("the server stopped at %v, the sound at %v and the light at %v", server, sound, light)
	require.Greater(t, sound.before-server.after, minLead, "the server's false was not early")
	require.Greater(t, light.before, sound.after-soundPinLag, "the light stopped early")
	require.Less(t, light.after-sound.before, maxLate, "the light stopped late")
	for _, s := range pins.whileHigh(soundPin) {
		require.True(t, s.isHigh(speakingPin) || s.after > light.after, "the light was off at %v, during the sound", s.after)
	}
	assert.Equal(t, monitor, b.status(t).Playback.Monitor)
	assert.Empty(t, b.lamps(t))
}

// setUp runs the README's second command, and requires that it ends with a working light and leaves it dark.
func (b *board) setUp(t *testing.T, replies answers) (output string) {
	t.Helper()
	_, command := readmeCommands(t)
	e := b.enter(t, command, replies)
	t.Log(e.output)
	assert.NotEmpty(t, e.pins.whileHigh(soundPin).whileHigh(speakingPin), "the light did not show the sentence")
	assert.Empty(t, b.lamps(t))
	assert.NotContains(t, b.run(t, "id -nG pi"), "agentd")
	return e.output
}

// lampAnswers describe the guest's three LEDs. The user stays out of the group agentd, which no monitor needs.
var lampAnswers = answers{
	"Which board":   "gpio",
	"Which pins":    "GPIO17,GPIO27,GPIO22",
	"group agentd,": "n",
}
