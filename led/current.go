package led

import (
	"agentd/internal/setting"
	"agentd/led/driver"
)

func validateCurrent(c *Config) error {
	if limit, least := value(c.MaxCurrentMA), driver.LeastMilliamps*c.Count; limit != 0 && limit < least {
		return setting.Errorf("max_current_ma", "%d is too little for %d LEDs to show their colours; give at least %d milliamperes", limit, c.Count, least)
	}
	return nil
}

// capped holds a strip to the Config's current, if it has one.
func (c *Config) capped(strip Strip) Strip {
	if limit := value(c.MaxCurrentMA); limit != 0 {
		return driver.NewCapped(strip, c.Count, limit)
	}
	return strip
}
