package parts

import (
	"cmp"
	"context"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/internal/version"
	"agentd/led"
	"agentd/mqtt"
	"agentd/protocol"
	"agentd/state"
)

// Device names this device to home automation.
type Device struct {
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
}

var mqttPart = Part{
	Name:     "mqtt",
	Validate: func(c *Config) error { return setting.Under("mqtt", c.MQTT.Validate()) },
	Changed:  func(a, b Config) bool { return a.MQTT != b.MQTT || differ(mqttDevice)(a, b) },
	Open: func(c Config, host Host) retry.Task {
		return mqtt.New(c.MQTT, mqttDevice(c), mqtt.Commands{
			Light: host.ChangeLight,
			Input: func(input state.Input) { host.Emit(protocol.Message{Inputs: []state.Input{input}}) },
		}, host.Health)
	},
	Check: func(ctx context.Context, c Config, daemon Daemon) (string, error) {
		summary, err := mqtt.Check(ctx, c.MQTT, c.Device.ID)
		if err != nil && daemon.Current && daemon.Status.MQTT.Connected {
			return "the daemon is connected to " + daemon.Status.MQTT.Broker, nil
		}
		return summary, err
	},
}

func mqttDevice(c Config) mqtt.Device {
	return mqtt.Device{
		ID:           c.Device.ID,
		Name:         cmp.Or(c.Device.Name, c.Device.ID),
		Version:      version.Version,
		Light:        c.LEDs.Abilities(),
		Themes:       led.Themes(),
		CanInterrupt: c.Can(state.AskInterrupt),
		CanListen:    c.Can(state.AskListen),
		CanMute:      c.Can(state.AskMute),
		// With no source configured, the app on the socket may have a button of its own.
		HasButton: c.HasButton() || c.Sources == Sources{},
	}
}
