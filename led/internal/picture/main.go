// Command picture prints an SVG of every state over time, as the real renderer draws it.
// `go generate ./led` turns it into docs/states.png, and needs rsvg-convert (Debian's librsvg2-bin).
package main

import (
	"fmt"
	"log"
	"math"
	"time"

	"agentd/led"
	"agentd/led/driver"
	"agentd/led/render"
	"agentd/light"
	"agentd/state"
)

const (
	moments  = 8
	interval = 130 * time.Millisecond
	span     = 3 * time.Second

	width, top, rowHeight    = 1160, 56, 76
	ringsLeft, ringSpacing   = 236, 74
	stripsLeft, stripsWidth  = 836, 300
	background, unlit, faint = "#14161b", 0x2a, "#8b93a1"
)

type row struct {
	name, note string
	scene      led.Scene
	flash      bool
}

func main() {
	lights, glow := light.Default(), light.Default()
	glow.On = true
	rows := []row{
		{name: "listening", note: "breathes", scene: led.Scene{State: state.Listening, Light: lights}},
		{name: "thinking", note: "goes round", scene: led.Scene{State: state.Thinking, Light: lights}},
		{name: "speaking", note: "follows the voice", scene: led.Scene{State: state.Speaking, Light: lights}},
		{name: "muted", note: "every other LED", scene: led.Scene{State: state.Idle, Muted: true, Light: lights}},
		{name: "speaking, muted", note: "muted stays in view", scene: led.Scene{State: state.Speaking, Muted: true, Light: lights}},
		{name: "speaking, listening", note: "so does an open mic", scene: led.Scene{State: state.Speaking, Listening: true, Light: lights}},
		{name: "thinking", note: "while muted and listening", scene: led.Scene{State: state.Thinking, Listening: true, Muted: true, Light: lights}},
		{name: "error", note: "flashes and passes", scene: led.Scene{State: state.Idle, Light: lights}, flash: true},
		{name: "offline", note: "a slow beacon", scene: led.Scene{State: state.Offline, Light: lights}},
		{name: "idle, with a glow", note: "dark by default", scene: led.Scene{State: state.Idle, Light: glow}},
	}
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans">`, width, top+rowHeight*len(rows)+8)
	fmt.Printf(`<rect width="100%%" height="100%%" rx="12" fill="%s"/>`, background)
	text(ringsLeft-30, 34, 14, faint, fmt.Sprintf("A ring of 12, every %d ms", interval.Milliseconds()))
	text(stripsLeft, 34, 14, faint, fmt.Sprintf("One on/off LED, over %.0f s", span.Seconds()))
	for i, row := range rows {
		y := top + rowHeight*i + rowHeight/2 - 4
		text(24, y-2, 18, "#e8ebf0", row.name)
		text(24, y+18, 13, faint, row.note)
		row.rings(y)
		row.strip(y)
	}
	fmt.Println("</svg>")
}

// play returns the row's frames on cfg's LEDs, by time since the row first shows.
func (r row) play(cfg led.Config) func(time.Duration) led.Frame {
	if err := cfg.Validate(); err != nil {
		log.Fatal(err)
	}
	animator := cfg.Animator()
	animator.Show(0, r.scene)
	if r.flash {
		animator.Flash(0)
	}
	var start time.Duration
	if r.scene.State == state.Offline {
		start = render.OfflineDelay
	}
	return func(age time.Duration) led.Frame {
		frame, _ := animator.Draw(start + age)
		return frame
	}
}

func (r row) rings(y int) {
	draw := r.play(led.Config{Board: "respeaker-4mic"})
	for moment := range moments {
		frame := draw(time.Duration(moment) * interval)
		for i, pixel := range frame {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(frame)))
			fmt.Printf(`<circle cx="%.1f" cy="%.1f" r="5.2" fill="%s"/>`, float64(ringsLeft+moment*ringSpacing)+25*sin, float64(y)-25*cos, fill(pixel))
		}
	}
}

func (r row) strip(y int) {
	draw := r.play(led.Config{Board: "aiy-v1"})
	for x := range stripsWidth {
		pixel := draw(span * time.Duration(x) / stripsWidth)[0]
		fmt.Printf(`<rect x="%d" y="%d" width="1" height="16" fill="%s"/>`, stripsLeft+x, y-8, fill(pixel))
	}
}

// fill adds the LED's light to the grey of an unlit one.
func fill(pixel led.Pixel) string {
	channel := func(value uint8) int { return unlit + int(driver.OnScreen(value))*(255-unlit)/255 }
	return fmt.Sprintf("#%02x%02x%02x", channel(pixel.R), channel(pixel.G), channel(pixel.B))
}

func text(x, y, size int, color, words string) {
	fmt.Printf(`<text x="%d" y="%d" font-size="%d" fill="%s">%s</text>`, x, y, size, color, words)
}
