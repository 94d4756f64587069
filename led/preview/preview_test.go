package preview

import (
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/led"
)

func read(t *testing.T, path string) image.Image {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	picture, err := png.Decode(file)
	require.NoError(t, err)
	return picture
}

func drawn(t *testing.T, cfg led.Config, theme string) image.Image {
	path := filepath.Join(t.TempDir(), "theme.png")
	require.NoError(t, WriteFile(path, cfg, theme))
	return read(t, path)
}

func TestThePictureInTheDocsIsCurrent(t *testing.T) {
	want, have := drawn(t, led.Config{}, "").(*image.RGBA), read(t, "../../docs/states.png").(*image.RGBA)
	require.Equal(t, want.Bounds(), have.Bounds(), "run go generate ./led")
	differing := 0
	for i := range want.Pix {
		if want.Pix[i] != have.Pix[i] {
			differing++
		}
	}
	// Processors round differently, which can move a few pixels by a step.
	assert.Less(t, differing, 1000, "run go generate ./led")
}

func TestAThemesOwnNoticeGetsARow(t *testing.T) {
	cfg := led.Config{Theme: led.Theme{Notices: map[string]led.Look{"zone": {Color: "green"}}}}
	own, plain := drawn(t, cfg, "Calm"), drawn(t, led.Config{}, "")
	require.Equal(t, plain.Bounds().Dy()+rowHeight, own.Bounds().Dy())
	firstLED := func(picture image.Image, row int) color.Color {
		return picture.At(ringsLeft+ringSpacing/2, top+rowHeight*row+rowHeight/2-ringRadius)
	}
	assert.Equal(t, color.RGBA{unlit, 0xff, unlit, 0xff}, firstLED(own, len(rows(cfg.Looks("")))-2))
	assert.NotEqual(t, firstLED(plain, 0), firstLED(own, 0), "calm has another blue")
}

func TestAnUnknownThemeWritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "theme.png")
	assert.ErrorContains(t, WriteFile(path, led.Config{}, "disco"), `"disco" is not known; use one of calm, `)
	assert.NoFileExists(t, path)
}
