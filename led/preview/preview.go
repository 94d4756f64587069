// Package preview draws every look of a theme as a picture, with the renderer that drives the LEDs.
package preview

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
	"time"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"agentd/internal/setting"
	"agentd/led"
	"agentd/led/driver"
	"agentd/led/render"
)

// The picture's measures, in pixels.
const (
	width, top, rowHeight, margin = 1010, 52, 62, 16
	ringsLeft, ringSpacing        = 184, 62
	ringRadius, dotRadius         = 20, 4.2
	bandsLeft, bandSpacing        = 576, 126
	bandWidth, bandHeight         = 114, 8
)

const (
	moments   = 6
	ringCount = 12
	// unlit is the grey of an LED that is off.
	unlit = 0x2c
)

var (
	background = color.RGBA{0x14, 0x16, 0x1b, 0xff}
	bright     = color.RGBA{0xf0, 0xf2, 0xf6, 0xff}
	faint      = color.RGBA{0xa0, 0xa8, 0xb6, 0xff}
)

// WriteFile writes a PNG of cfg's theme. A theme that is not empty names a built-in one to use in its place.
func WriteFile(path string, cfg led.Config, theme string) error {
	if theme != "" {
		if err := setting.OneOf("theme", &theme, led.Themes()...); err != nil {
			return err
		}
	}
	if err := cfg.Validate(); err != nil {
		return err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture(cfg.Looks(theme))); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

func picture(theme render.Theme) *image.RGBA {
	animator := func(layout render.Layout) *render.Animator {
		layout.Brightness = 1
		return render.New(func(string) render.Theme { return theme }, layout)
	}
	bands := []struct {
		title  string
		layout render.Layout
	}{
		{"3 LEDs", render.Layout{Count: 3, Color: true, Dim: true}},
		{"1 colour LED", render.Layout{Count: 1, Color: true, Dim: true}},
		{"1 on/off LED", render.Layout{Count: 1}},
	}
	all := rows(theme)
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, top+rowHeight*len(all)+margin/2))}
	c.fill(c.Bounds(), background)
	c.text(ringsLeft+4, 24, bright, fmt.Sprintf("A ring of %d", ringCount))
	c.text(ringsLeft+4, 40, faint, fmt.Sprintf("at %d moments of one period", moments))
	for i, band := range bands {
		c.text(bandsLeft+i*bandSpacing, 24, bright, band.title)
		c.text(bandsLeft+i*bandSpacing, 40, faint, "over time")
	}

	for n, row := range all {
		y := top + rowHeight*n + rowHeight/2
		if row.note == "" {
			c.text(margin, y+4, bright, row.name)
		} else {
			c.text(margin, y-3, bright, fmt.Sprintf("%.23s", row.name))
			c.text(margin, y+13, faint, row.note)
		}
		for i, frame := range row.film(animator(render.Layout{Count: ringCount, Color: true, Dim: true}), moments, row.period) {
			c.ring(ringsLeft+ringSpacing*i+ringSpacing/2, y, frame)
		}
		length := max(row.period, shortestBand)
		for i, band := range bands {
			c.band(bandsLeft+i*bandSpacing, y, row.film(animator(band.layout), bandWidth, length))
		}
		c.text(bandsLeft+len(bands)*bandSpacing-4, y+4, faint, brief(length))
	}
	return c.RGBA
}

func brief(length time.Duration) string {
	if length > time.Minute {
		return fmt.Sprintf("%.0f min", length.Minutes())
	}
	return fmt.Sprintf("%.3g s", length.Seconds())
}

type canvas struct{ *image.RGBA }

func (c canvas) fill(area image.Rectangle, paint color.Color) {
	draw.Draw(c.RGBA, area, image.NewUniform(paint), image.Point{}, draw.Over)
}

func (c canvas) text(x, baseline int, paint color.Color, words string) {
	pen := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(paint), Face: basicfont.Face7x13, Dot: fixed.P(x, baseline)}
	pen.DrawString(words)
}

// ring puts the first LED at the top, and the rest clockwise.
func (c canvas) ring(x, y int, frame led.Frame) {
	for i, pixel := range frame {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(frame)))
		c.dot(float64(x)+ringRadius*sin, float64(y)-ringRadius*cos, onScreen(pixel))
	}
}

func (c canvas) dot(centerX, centerY float64, paint color.NRGBA) {
	for y := int(centerY - dotRadius - 1); float64(y) < centerY+dotRadius+1; y++ {
		for x := int(centerX - dotRadius - 1); float64(x) < centerX+dotRadius+1; x++ {
			// Pixels on the edge are partly covered, which makes it smooth.
			cover := dotRadius + 0.5 - math.Hypot(float64(x)-centerX, float64(y)-centerY)
			paint.A = uint8(255 * min(max(cover, 0), 1))
			c.fill(image.Rect(x, y, x+1, y+1), paint)
		}
	}
}

// band draws a column of pixels for each frame, and a line for each LED.
func (c canvas) band(left, middle int, frames []led.Frame) {
	const pitch = bandHeight + 2
	for x, frame := range frames {
		for i, pixel := range frame {
			y := middle - pitch*len(frame)/2 + pitch*i
			c.fill(image.Rect(left+x, y, left+x+1, y+bandHeight), onScreen(pixel))
		}
	}
}

// onScreen adds the LED's light to the grey of an unlit one.
func onScreen(pixel led.Pixel) color.NRGBA {
	channel := func(value uint8) uint8 { return uint8(unlit + int(driver.OnScreen(value))*(255-unlit)/255) }
	return color.NRGBA{channel(pixel.R), channel(pixel.G), channel(pixel.B), 0xff}
}
