package mqtt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"agentd/internal/encode"
	"agentd/light"
	"agentd/mqtt/homeassistant"
	"agentd/protocol"
	"agentd/state"
)

// Commands are called, one at a time, with each valid command. Publishing waits for them, so they must be quick.
type Commands struct {
	// Light is answered with SetLight.
	Light func(light.Change)
	// Input takes requests and notices.
	Input func(state.Input)
}

// A handler carries out a command, or returns why it is ignored. That is logged, so it quotes none of the payload.
type handler func(payload []byte) error

// commandTable has a row for each command's topic.
func (p *Publisher) commandTable() map[string]handler {
	t := p.topics
	return map[string]handler{
		t.LightSet:      p.commandLight,
		t.BrightnessSet: p.commandBrightness,
		t.ThemeSet:      p.commandTheme,
		t.InterruptSet:  p.commandPress(state.AskInterrupt),
		t.ListenSet:     p.commandPress(state.AskListen),
		t.MuteSet:       p.commandMute,
		t.noticeSet:     p.commandNotice(state.ShowNotice),
		t.noticeClear:   p.commandNotice(state.ClearNotice),
	}
}

func (h handler) dispatch(m message) error {
	switch {
	case len(m.payload) == 0: // Someone is clearing a retained command.
		return nil
	case m.retained:
		return fmt.Errorf("it is retained, so it may be old; clear it with: mosquitto_pub -r -n -t %s", m.topic)
	}
	payload := bytes.TrimSpace(bytes.TrimPrefix(m.payload, []byte("\ufeff")))
	// Tools that send only JSON put a plain payload in quotes.
	if text, err := strconv.Unquote(string(payload)); err == nil {
		payload = []byte(text)
	}
	return h(payload)
}

func (p *Publisher) commandLight(payload []byte) error {
	if !p.device.HasLight() {
		return errors.New("this device has no LEDs that can glow or dim")
	}
	command, err := homeassistant.DecodeLight(payload, p.device.Light)
	if err != nil {
		return err
	}
	if command.Change != (light.Change{}) {
		p.commands.Light(command.Change)
	}
	if command.Flash > 0 {
		color := *cmp.Or(command.FlashColor, p.glowColor.Load(), new(light.Default().Color))
		p.commands.Input(state.Input{Kind: state.ShowNotice, Notice: state.Notice{
			ID: "flash", Pattern: "blink", Color: [3]uint8{color.R, color.G, color.B}, HasColor: true, Lasts: command.Flash,
			Priority: protocol.MaxPriority, // A flash is brief, so at a lower priority it would end unseen under a standing notice.
		}})
	}
	return nil
}

func (p *Publisher) commandBrightness(payload []byte) error {
	if !p.device.Light.Dim {
		return errors.New("this device has no LEDs that can dim")
	}
	level, err := homeassistant.DecodeBrightness(string(payload))
	if err == nil {
		p.commands.Light(light.Change{Brightness: &level})
	}
	return err
}

func (p *Publisher) commandTheme(payload []byte) error {
	if !p.device.HasThemes() {
		return errors.New("this device has no LEDs that can show a theme")
	}
	theme, err := homeassistant.DecodeTheme(string(payload), p.device.Themes)
	if err == nil {
		p.commands.Light(light.Change{Theme: &theme})
	}
	return err
}

func (p *Publisher) commandPress(action state.Action) handler {
	return func(payload []byte) error {
		if !strings.EqualFold(string(payload), "PRESS") {
			return errors.New("it is not PRESS")
		}
		return p.request(action)
	}
}

func (p *Publisher) commandMute(payload []byte) error {
	on, ok := homeassistant.DecodeSwitch(string(payload))
	switch {
	case !ok:
		return errors.New("it is not ON or OFF")
	case on:
		return p.request(state.AskMute)
	default:
		return p.request(state.AskUnmute)
	}
}

// request is the only way from MQTT to an action.
func (p *Publisher) request(action state.Action) error {
	if (action == state.AskListen || action == state.AskUnmute) && !p.cfg.OpenMicrophone {
		return errors.New("it would open the microphone; to allow that, set mqtt.open_microphone: true")
	}
	p.commands.Input(state.Input{Kind: state.Request, Action: action})
	return nil
}

// commandNotice takes the socket's payload. A bare id only clears, or a stray OFF would show a notice with no end.
func (p *Publisher) commandNotice(kind state.Kind) handler {
	return func(payload []byte) error {
		if kind == state.ClearNotice && !bytes.HasPrefix(payload, []byte("{")) {
			payload = encode.JSON(protocol.Notice{ID: string(payload)})
		}
		object, err := protocol.Parse(string(payload))
		if err != nil {
			return err
		}
		notice, err := protocol.DecodeNotice(object)
		if err == nil {
			p.commands.Input(state.Input{Kind: kind, Notice: notice})
		}
		return err
	}
}
