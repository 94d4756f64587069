package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentd/daemon/config"
	"agentd/led"
)

func (r *rig) plug(port, product string) {
	for name, value := range map[string]string{"idVendor": "2886", "idProduct": product, "busnum": "1", "devnum": "4"} {
		r.write("/sys/bus/usb/devices/"+port+"/"+name, value+"\n")
	}
}

func TestAPluggedInArrayIsOffered(t *testing.T) {
	for product, board := range map[string]string{"001a": "respeaker-xvf3800", "0018": "respeaker-usb", "0019": ""} {
		r := newRig(t)
		r.plug("1-1.2", product)
		assert.NotContains(t, r.yes(Options{}), "SPI")
		assert.Equal(t, board, r.config().LEDs.Board)
	}
}

func TestAnArrayBesideAHAT(t *testing.T) {
	r := newRig(t)
	r.plug("1-1", "001a")
	r.write(bootConfigPath, "dtoverlay=seeed-4mic-voicecard\n")
	assert.Contains(t, r.yes(Options{DryRun: true}), "respeaker-xvf3800, plugged in over USB")
	r.write("/proc/asound/cards", " 1 [seeed4micvoicec]: seeed-4mic-voic - seeed-4mic-voicecard\n")
	r.refuses(Options{Yes: true}, "Answer it with --board")

	r.host.image = true
	boards, _ := r.host.findBoards()
	assert.Equal(t, []string{"respeaker-4mic"}, boards, "an image has nothing plugged in")
}

func TestEveryBoardThatIsSuggestedIsAPreset(t *testing.T) {
	for _, hat := range hats() {
		assert.Subset(t, append(led.Boards(), none), hat.boards)
	}
}

func TestEveryPresetReplacesOtherWiring(t *testing.T) {
	for _, board := range led.Boards() {
		r := newRig(t)
		r.write(config.DefaultPath, "leds: {driver: ws2812, count: 7, order: rgb, spi: /dev/spidev1.0, rotation: 2, timer_arc: false}\n")
		r.yes(Options{Board: board})
		written := draft{text: []byte(r.read(config.DefaultPath))}
		written.unset("mqtt")
		assert.Equal(t, map[string]string{"leds.board": board, "leds.timer_arc": "false"}, written.values())
	}
}

func TestABoardFile(t *testing.T) {
	r := newRig(t)
	r.plug("1-1", "001a")
	r.refuses(Options{Yes: true, Board: "Mine.yaml"}, "cannot read")
	r.write(configFolder+"/Mine.yaml", "driver: apa102\ncount: 5\n")
	r.yes(Options{Board: "Mine.yaml"})
	assert.Equal(t, 5, r.config().LEDs.Count)
	output := r.yes(Options{})
	assert.Contains(t, output, "your own, in Mine.yaml")
	assert.Contains(t, output, "Nothing to change.")
}
