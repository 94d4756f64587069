package parts

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agentd/internal/deviceid"
	"agentd/internal/retry"
	"agentd/internal/setting"
	"agentd/protocol/problem"
)

// The words that device.id_from takes, besides a path.
const (
	fromHostname  = "hostname"
	fromMachineID = "machine-id"
)

// Device names this device to home automation.
type Device struct {
	// ID is "" in a valid Config only while IDFrom cannot be read.
	ID string `yaml:"id"`
	// IDFrom says where to read the id if none is set.
	IDFrom string `yaml:"id_from"`
	Name   string `yaml:"name"`
}

// validate does not refuse an id that cannot be read: a network card may come late, and an image has no machine id yet.
func (d *Device) validate(dir string) error {
	d.IDFrom = cmp.Or(strings.TrimSpace(d.IDFrom), fromHostname)
	switch word := strings.ReplaceAll(strings.ToLower(d.IDFrom), "_", "-"); {
	case word == fromHostname, word == fromMachineID:
		d.IDFrom = word
	case !strings.Contains(word, "/"):
		return setting.Errorf("id_from", "%.40q is not known; use %s, %s, or a file's path, such as /proc/device-tree/serial-number, "+
			"/sys/class/net/eth0/address for the MAC address, or ./unit-id", d.IDFrom, fromHostname, fromMachineID)
	case !filepath.IsAbs(d.IDFrom):
		d.IDFrom = filepath.Join(dir, d.IDFrom)
	}
	switch {
	case d.ID == "":
		d.ID, _ = d.ReadID()
	case len(d.ID) > deviceid.MaxLength:
		return setting.Errorf("id", "too long; use at most %d characters", deviceid.MaxLength)
	case d.ID != deviceid.Safe(d.ID):
		return setting.Errorf("id", "%q cannot be part of an MQTT topic; use only letters, digits, _ and -, as in %q", d.ID, deviceid.Safe(d.ID))
	}
	return nil
}

func (d Device) describe() string {
	text := "id " + d.ID
	if d.ID == "" {
		text = "id to be read from " + d.IDFrom
	}
	if d.Name != "" {
		text += fmt.Sprintf(", name %q", d.Name)
	}
	return text
}

// ReadID returns the id of a valid Device, or the problem that keeps it from having one.
func (d Device) ReadID() (id string, err error) {
	switch {
	case d.ID != "":
		id = d.ID
	case d.IDFrom == fromHostname:
		id = deviceid.OfHost()
	case d.IDFrom == fromMachineID:
		id, err = deviceid.FromFile(deviceid.MachineIDPath)
	default:
		id, err = deviceid.FromFile(d.IDFrom)
	}
	if err != nil {
		return "", problem.NoDeviceID.With(err.Error())
	}
	return id, nil
}

// idReader runs in MQTT's place until the id can be read. Any stand-in for it would be one that clones share.
type idReader struct {
	device Device
	found  func(id string)
}

func (r idReader) Run(ctx context.Context) error {
	id, err := r.device.ReadID()
	if err == nil {
		r.found(id)
		<-ctx.Done()
	}
	return err
}

func (idReader) Policy() retry.Policy { return retry.Policy{Min: time.Second, Max: time.Minute} }
