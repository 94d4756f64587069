package parts

import (
	"cmp"
	"context"

	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/internal/version"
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
			Interrupt: func() {
				host.Emit(protocol.Message{Inputs: []state.Input{{Kind: state.Request, Action: state.AskInterrupt}}})
			},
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
		ID:      c.Device.ID,
		Name:    cmp.Or(c.Device.Name, c.Device.ID),
		Version: version.Version,
		Light:   c.LEDs.Abilities(),
		// Wyoming's events go one way. An app on the socket can always watch for the request.
		CanInterrupt: c.Sources.Wyoming == nil || c.Sources.RTM != nil || c.Sources.LVA != nil,
	}
}
