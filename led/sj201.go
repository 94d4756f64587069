package led

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"periph.io/x/conn/v3/i2c"

	"agentd/internal/setting"
	"agentd/led/driver"
	"agentd/protocol/problem"
)

// sj201Interval keeps the ring to under a tenth of a 100 kHz bus, which the amplifier and the fan share.
const sj201Interval = 50 * time.Millisecond

func validateSJ201(c *Config) error {
	fill(&c.I2C, "/dev/i2c-1")
	fill(&c.Count, driver.SJ201Count)
	if _, ok := parseI2C(c.I2C); !ok {
		return setting.Errorf("i2c", "%q is not an I2C device; write it like /dev/i2c-1", c.I2C)
	}
	// The registers past the ring are not LEDs: one is the fan's.
	if c.Count != driver.SJ201Count {
		return setting.Errorf("count", "the SJ201's ring has %d LEDs; remove the key", driver.SJ201Count)
	}
	return validateCurrent(c)
}

func parseI2C(device string) (bus int, ok bool) {
	const form = "/dev/i2c-%d"
	_, err := fmt.Sscanf(device, form, &bus)
	return bus, err == nil && bus >= 0 && device == fmt.Sprintf(form, bus)
}

func openSJ201(d *device, c *Config) (Strip, error) {
	number, _ := parseI2C(c.I2C)
	bus, err := d.host.openI2C(number)
	if err != nil {
		// periph keeps only the text of the cause, so find it again.
		return nil, cmp.Or(checkI2C(d.host, c), err)
	}
	d.onClose(func() { bus.Close() })
	d.interval = sj201Interval
	ring := driver.NewSJ201(&i2c.Dev{Bus: bus, Addr: driver.SJ201Address})
	// Only a write shows whether the ring is there.
	if err := ring.Write(make(Frame, c.Count)); err != nil {
		return nil, problem.NoSJ201.With(c.I2C, err.Error())
	}
	return c.capped(ring), nil
}

func checkI2C(h host, c *Config) error {
	if _, err := os.Stat(h.Root + c.I2C); err != nil {
		return problem.NoI2C.With(c.I2C)
	}
	return h.CheckAccess(h.Root + c.I2C)
}
