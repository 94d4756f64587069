package alsa_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/wake"
	"agentd/playback"
	"agentd/playback/alsa"
	"agentd/protocol/problem"
	"agentd/test/testbed"
)

const speaker = "card1/pcm0p"

type running struct {
	testbed.SoundCards
	*testbed.Observer
	t       *testing.T
	monitor *alsa.Monitor
	seen    int
}

// watch runs test in virtual time, on a device with HDMI, a speaker and a microphone that is in use.
func watch(t *testing.T, device string, test func(*running)) {
	synctest.Test(t, func(t *testing.T) {
		r := &running{SoundCards: testbed.NewSoundCards(t), Observer: testbed.NewObserver(t), t: t}
		r.Close("card0/pcm0p")
		r.Close(speaker)
		r.Set("card1/pcm0c", "RUNNING", 9)
		require.NoError(t, os.Symlink("card1", filepath.Join(r.Proc, "asound/seeed2mic")))
		cfg := alsa.Config{Device: device, Proc: r.Proc}
		require.NoError(t, cfg.Validate())
		r.monitor = alsa.New(cfg, playback.ALSA, r.Observe, r.Part())
		r.Supervise(r.monitor)
		synctest.Wait()
		test(r)
	})
}

// Arm also waits for the monitor to act on it.
func (r *running) Arm(on bool) {
	r.monitor.Arm(on)
	synctest.Wait()
}

// within lets time pass, and asserts all that has been observed since it was last called.
func (r *running) within(wait time.Duration, want ...string) {
	r.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	var got []string
	for _, o := range r.All(playback.Ready, playback.Lost, playback.Opened, playback.Closed)[r.seen:] {
		text := string(o.Sign)
		if o.Sign == playback.Opened {
			text += " " + o.Age.String()
		}
		got = append(got, text)
	}
	r.seen += len(got)
	assert.Equal(r.t, want, got)
}

const poll = wake.Tick

func TestPollsKeepToTheSharedTick(t *testing.T) {
	watch(t, "", func(r *running) {
		r.within(wake.UntilTick()+poll/3, "ready")
		r.Arm(true)
		r.Set(speaker, "RUNNING", 0)
		r.within(wake.UntilTick() - time.Microsecond)
		r.within(time.Microsecond, "opened 0s")
	})
}

func TestAReplyPlaysUntilItHasDrained(t *testing.T) {
	watch(t, "", func(r *running) {
		r.Arm(true)
		r.within(time.Second, "ready")
		r.Set(speaker, "PREPARED", 0)
		r.within(time.Second)
		r.Set(speaker, "RUNNING", 0.02)
		r.within(poll, "opened 20ms")
		r.Set(speaker, "DRAINING", 2)
		r.within(time.Second)
		r.Set(speaker, "SETUP", 2.5)
		r.within(poll, "closed")
	})
}

func TestAShortUnderrunIsNotTheEnd(t *testing.T) {
	watch(t, "", func(r *running) {
		r.Set(speaker, "RUNNING", 0)
		r.Arm(true)
		r.within(0, "ready", "opened 0s")
		r.Set(speaker, "XRUN", 1)
		r.within(400 * time.Millisecond)
		r.Set(speaker, "RUNNING", 0)
		r.within(time.Second)
		r.Set(speaker, "XRUN", 1)
		r.within(600*time.Millisecond, "closed")
	})
}

func TestLooksOnlyWhileArmedAndGivesTheAge(t *testing.T) {
	watch(t, "", func(r *running) {
		r.Set(speaker, "RUNNING", 90)
		r.within(time.Hour, "ready")
		r.Arm(true)
		r.within(0, "opened 1m30s")
		r.Arm(false)
		r.within(time.Hour, "closed")

		for text, age := range map[string]time.Duration{
			"trigger_time: 100.250000000\ntstamp      : 103.750000000\nhw_ptr      : 1\n": 3500 * time.Millisecond,
			"trigger_time: 100.250000000\ntstamp      : 1799999999.000000000\n":           playback.UnknownAge,
			"trigger_time: 100.250000000\ntstamp      : 3.000000000\n":                    playback.UnknownAge,
		} {
			r.Write("asound/"+speaker+"/sub0/status", "state: RUNNING\nowner_pid   : 9\n"+text)
			r.Arm(true)
			r.Arm(false)
			r.within(0, "opened "+age.String(), "closed")
		}
	})
}

func TestWatchesOnlyTheNamedDevice(t *testing.T) {
	for _, device := range []string{"1", "hw:1", "hw:1,0", "seeed2mic", "plughw:CARD=seeed2mic,DEV=0"} {
		watch(t, device, func(r *running) {
			r.Set("card0/pcm0p", "RUNNING", 1)
			r.Set(speaker, "RUNNING", 2)
			r.Arm(true)
			r.within(time.Second, "ready", "opened 2s")
		})
	}
}

func TestFindsACardThatComesAndGoes(t *testing.T) {
	watch(t, "hw:2", func(r *running) {
		r.within(time.Second)
		assert.ErrorContains(t, r.Problem(), "aplay -l")
		r.Set("card2/pcm0p", "RUNNING", 0)
		r.Arm(true)
		r.within(0, "ready", "opened 0s")
		assert.NoError(t, r.Problem())
		require.NoError(t, os.RemoveAll(filepath.Join(r.Proc, "asound/card2")))
		r.within(poll, "closed")
		r.Arm(false)
		r.Arm(true)
		r.within(0, "lost")
	})
}

func TestTheProblemOfAMissingCardClearsWithoutATurn(t *testing.T) {
	watch(t, "hw:2", func(r *running) {
		require.ErrorIs(t, r.Problem(), problem.NoSoundCard)
		r.Close("card2/pcm0p")
		r.within(time.Minute, "ready")
		assert.NoError(t, r.Problem())
	})
}

func TestASoundServerIsNoEvidence(t *testing.T) {
	watch(t, "", func(r *running) {
		r.Write("812/cmdline", "/usr/bin/pipewire\x00")
		r.Set(speaker, "RUNNING", 0)
		r.Arm(true)
		r.within(time.Second, "ready", "lost")
		r.Arm(false)
		r.Arm(true)
		r.within(time.Second)
		assert.ErrorContains(t, r.Problem(), "pipewire holds the sound card")

		r.Write("asound/card0/pcm0p/sub0/status", "state: RUNNING\nowner_pid   : 9\n")
		r.within(time.Second, "ready", "opened 1h0m0s")
		assert.NoError(t, r.Problem())
	})
}

func TestRefusesWhatNamesNoCard(t *testing.T) {
	for _, device := range []string{"default", "hw:", "hw:1,x", "hw:../..", "card*"} {
		cfg := alsa.Config{Device: device, Proc: "/proc"}
		assert.ErrorContains(t, cfg.Validate(), "device: ", device)
	}
}

func Example() {
	_, err := alsa.Check(alsa.Config{Device: "hw:1,0", Proc: "/nowhere"})
	fmt.Println(err)
	// Output: no playback device matches /nowhere/asound/card1/pcm0p/sub*/status; to fix: see that the card is there, and that playback.alsa.device names it: aplay -l
}

func TestArmDoesNotWaitForABusyMonitor(t *testing.T) {
	cards := testbed.NewSoundCards(t)
	cards.Set("card0/pcm0p", "RUNNING", 0)
	synctest.Test(t, func(t *testing.T) {
		signs := make(chan playback.Sign)
		seen := testbed.NewObserver(t)
		card := alsa.New(alsa.Config{Proc: cards.Proc}, playback.ALSA, func(o playback.Observation) { signs <- o.Sign }, seen.Part())
		seen.Supervise(card)
		synctest.Wait()
		for i := range 101 {
			card.Arm(i%2 == 0)
		}
		assert.Equal(t, playback.Ready, <-signs)
		assert.Equal(t, playback.Opened, <-signs)
	})
}
