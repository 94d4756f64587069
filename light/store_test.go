package light_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/internal/health"
	"agentd/internal/retry"
	"agentd/light"
)

var night = light.Settings{On: true, Color: light.Color{R: 255, G: 40}, Effect: light.Breathe, Brightness: 200, GlowBrightness: 12, Theme: "calm"}

// nightFile is version 2, which every later release must open.
const nightFile = `{"version":2,"on":true,"color":{"r":255,"g":40,"b":0},"effect":"breathe","brightness":200,"glow_brightness":12,"theme":"calm"}` + "\n"

// runningStore is a Store under its supervisor.
type runningStore struct {
	*light.Store
	stop func()
}

func open(t *testing.T, dir string) (runningStore, light.Settings, *health.Board) {
	board := health.NewBoard(slog.New(slog.DiscardHandler))
	store, settings := light.OpenStore(dir, board.Part("light"))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { retry.Supervise(ctx, store, board.Part("light")) })
	stop := func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return runningStore{store, stop}, settings, board
}

func dirWith(t *testing.T, content string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "light.json"), []byte(content), 0o600))
	return dir
}

func read(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return string(content)
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func Example() {
	settings := light.Default().With(light.Change{On: new(true), Effect: new(light.Breathe)})
	fmt.Printf("%+v\n", settings)
	// Output: {On:true Color:{R:255 G:180 B:107} Effect:breathe Brightness:255 GlowBrightness:255 Theme:}
}

func TestAChangeSetsOnlyItsOwnFields(t *testing.T) {
	assert.Equal(t, night, night.With(light.Change{}))
	assert.Equal(t, night, light.Default().With(light.Change{
		On: &night.On, Color: &night.Color, Effect: &night.Effect,
		Brightness: &night.Brightness, GlowBrightness: &night.GlowBrightness, Theme: &night.Theme,
	}))
}

func TestToggleGoesByWhatIsSeen(t *testing.T) {
	toggle := light.Change{Toggle: true}
	assert.False(t, night.With(toggle).Glows())
	assert.Equal(t, night, night.With(toggle).With(toggle))
	assert.True(t, night.With(light.Change{GlowBrightness: new(uint8(0))}).With(toggle).Glows())
}

func TestOnAtBrightnessZeroGivesLight(t *testing.T) {
	dark := night.With(light.Change{GlowBrightness: new(uint8(0))})
	assert.False(t, dark.With(light.Change{Effect: new(light.Spin)}).Glows())
	assert.True(t, dark.With(light.Change{On: new(true)}).Glows())
}

func TestVersion1LooksAsItDid(t *testing.T) {
	warm := light.Default().Color
	for name, want := range map[string]light.Settings{
		"night-light.json": {On: true, Color: night.Color, Effect: light.Breathe, Brightness: 12, GlowBrightness: 12},
		"dimmed.json":      {Color: warm, Effect: light.Solid, Brightness: 38, GlowBrightness: 38},
		"dark.json":        {On: true, Color: warm, Effect: light.Solid},
	} {
		old := read("testdata/version1", name)
		dir := dirWith(t, old)
		store, settings, board := open(t, dir)
		store.stop()
		assert.Equal(t, want, settings, name)
		assert.Empty(t, board.Problems())
		assert.Equal(t, old, read(dir, "light.json"), "it is rewritten only by a change")

		want.Brightness = 255
		store, _, _ = open(t, dir)
		store.Save(want)
		store.stop()
		_, settings, _ = open(t, dir)
		assert.Equal(t, want, settings, "the two brightnesses are now apart")
	}
}

func TestALoneChangeIsWrittenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "state")
		store, settings, _ := open(t, dir)
		store.Save(settings)
		pass(time.Hour)
		assert.NoDirExists(t, dir, "nothing has changed yet")

		store.Save(night)
		synctest.Wait()
		assert.JSONEq(t, nightFile, read(dir, "light.json"))
	})
}

func TestASliderDragEndsOnDiskWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		store, _, _ := open(t, dir)
		versions := map[string]bool{}
		for dragged := (light.Settings{Effect: light.Solid}); dragged.Brightness < 200; dragged.Brightness++ {
			store.Save(dragged)
			pass(20 * time.Millisecond)
			versions[read(dir, "light.json")] = true
		}
		assert.Len(t, versions, 3)
		store.Save(night)
		pass(time.Second)
		assert.JSONEq(t, nightFile, read(dir, "light.json"))
	})
}

func TestAWriteThatACrashCutShortIsFinishedIfItIsWhole(t *testing.T) {
	for draft, want := range map[string]light.Settings{nightFile: night, nightFile[:30]: light.Default()} {
		dir := dirWith(t, `{"version":1}`)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "light.json.new"), []byte(draft), 0o600))
		store, settings, board := open(t, dir)
		assert.Empty(t, board.Problems())
		store.stop()
		assert.Equal(t, want, settings)
		assert.Equal(t, want == night, read(dir, "light.json") == nightFile)
	}
}

func TestStoppingWritesTheLastChange(t *testing.T) {
	dir := t.TempDir()
	store, _, _ := open(t, dir)
	store.Save(night)
	store.stop()
	_, settings, _ := open(t, dir)
	assert.Equal(t, night, settings)
}

func TestEndlessChangesAreWrittenAboutOnceAMinute(t *testing.T) {
	for _, gap := range []time.Duration{300 * time.Millisecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			store, settings, _ := open(t, dir)
			writes, last := 0, ""
			for i := range int(20 * time.Minute / gap) {
				settings.Color = light.Color{R: uint8(i), G: uint8(i >> 8)}
				store.Save(settings)
				pass(gap)
				if now := read(dir, "light.json"); now != last {
					writes, last = writes+1, now
				}
			}
			assert.InDelta(t, 25, writes, 6, gap)
		})
	}
}

func TestSavedFilesOpen(t *testing.T) {
	for _, content := range []string{
		nightFile,
		"\ufeff" + nightFile + "\r\n",
		`{"version":2,"on":true,"color":{"r":255,"g":40,"b":0},"effect":"Breathe","brightness":200,"glow_brightness":12,"theme":"calm","added_later":1}`,
	} {
		_, settings, board := open(t, dirWith(t, content))
		assert.Equal(t, night, settings)
		assert.Empty(t, board.Problems())
	}
}

func TestADamagedFileIsSetAsideAndReported(t *testing.T) {
	for _, content := range []string{"", "\x00\x00\x00", nightFile[:30], "{}", `{"version":1,"brightness":300}`, `{"version":1,"effect":"disco"}`} {
		dir := dirWith(t, content)
		store, settings, board := open(t, dir)
		assert.Equal(t, light.Default(), settings)
		require.Len(t, board.Problems(), 1, content)
		assert.Equal(t, "damaged", board.Problems()[0].Code)

		store.Save(night)
		require.Eventually(t, func() bool { return len(board.Problems()) == 0 }, 30*time.Second, time.Millisecond)
		assert.FileExists(t, filepath.Join(dir, "light.json.damaged"))
		assert.Equal(t, content, read(dir, "light.json.damaged"))
	}
}

func TestANewerFileIsLeftAsItIs(t *testing.T) {
	const newer = `{"color":"red","version":3}`
	dir := dirWith(t, newer)
	store, settings, _ := open(t, dir)
	assert.Equal(t, light.Default(), settings)
	store.Save(night)
	store.stop()

	assert.JSONEq(t, newer, read(dir, "light.json"))
	_, settings, _ = open(t, dir)
	assert.Equal(t, night, settings)
}

func TestAFailedWriteIsReportedAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "state")
		store, _, board := open(t, dir)
		require.NoError(t, os.WriteFile(dir, nil, 0o600))
		store.Save(night)
		pass(time.Hour)
		require.Len(t, board.Problems(), 1)
		assert.Equal(t, "unwritable", board.Problems()[0].Code)

		require.NoError(t, os.Remove(dir))
		pass(2 * time.Minute)
		assert.Empty(t, board.Problems())
		assert.JSONEq(t, nightFile, read(dir, "light.json"))
	})
}
