package mqtt

import (
	"bytes"
	"errors"
	"fmt"

	"agentd/light"
	"agentd/mqtt/homeassistant"
)

// Commands are called, one at a time, with each valid command. Publishing waits for them, so they must be quick.
type Commands struct {
	// Light is answered with SetLight.
	Light     func(light.Change)
	Interrupt func()
}

// dispatch carries out a command, or returns why it is ignored.
func (c Commands) dispatch(m message, t topics, device Device) error {
	payload := bytes.TrimSpace(bytes.TrimPrefix(m.payload, []byte("\ufeff")))
	switch {
	case len(m.payload) == 0: // Someone is clearing a retained command.
	case m.retained:
		return fmt.Errorf("it is retained, so it may be old; clear it with: mosquitto_pub -r -n -t %s", m.topic)
	case m.topic == t.InterruptSet:
		if !bytes.EqualFold(payload, []byte("PRESS")) {
			return fmt.Errorf("%.40q is not PRESS", payload)
		}
		c.Interrupt()
	case !device.HasLight():
		return errors.New("this device has no LEDs that can glow or dim")
	default:
		change, err := homeassistant.DecodeLight(payload)
		if err != nil {
			return err
		}
		c.Light(change)
	}
	return nil
}
