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

var mqttPart = Part{
	Name: "mqtt",
	Validate: func(c *Config) error {
		return cmp.Or(setting.Under("device", c.Device.validate(c.Dir)), setting.Under("mqtt", c.MQTT.Validate()))
	},
	Describe: func(c Config) string { return c.MQTT.Describe(cmp.Or(c.Device.ID, "<id>")) },
	Changed:  func(a, b Config) bool { return a.MQTT != b.MQTT || b.awaitsID() || differ(mqttDevice)(a, b) },
	Open: func(c Config, host Host) retry.Task {
		if c.awaitsID() {
			return idReader{c.Device, host.SetID}
		}
		return mqtt.New(c.MQTT, mqttDevice(c), mqtt.Commands{
			Light: host.ChangeLight,
			Input: func(input state.Input) { host.Emit(protocol.Message{Inputs: []state.Input{input}}) },
		}, host.Health)
	},
	Check: func(ctx context.Context, c Config, daemon Daemon) (string, error) {
		if daemon.Current {
			// The host name or the id's file may have changed since the daemon read it.
			c.Device.ID = cmp.Or(daemon.Status.Device, c.Device.ID)
		}
		summary, err := checkBroker(ctx, c)
		if err != nil && daemon.Current && daemon.Status.MQTT.Connected {
			return "the daemon is connected to " + daemon.Status.MQTT.Broker, nil
		}
		return summary, err
	},
}

func (c Config) awaitsID() bool { return c.Device.ID == "" && c.MQTT.Broker != "" }

func checkBroker(ctx context.Context, c Config) (summary string, err error) {
	if c.awaitsID() {
		if c.Device.ID, err = c.Device.ReadID(); err != nil {
			return "", err
		}
	}
	return mqtt.Check(ctx, c.MQTT, c.Device.ID)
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
