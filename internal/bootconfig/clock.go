package bootconfig

import "slices"

// FixesCoreClock reports whether the core clock is sure to be the same at idle as under load.
// It leaves out hdmi_enable_4kp60, which raises the clock by only a tenth.
func (c *Config) FixesCoreClock(model Model) bool {
	if slices.Min(c.Values("core_freq_fixed")) > 0 || slices.Min(c.Values("force_turbo")) > 0 {
		return true
	}
	idle := slices.Min(c.frequencies("core_freq_min", "gpu_freq_min", model.IdleCoreMHz))
	loaded := c.frequencies("core_freq", "gpu_freq", model.CoreMHz)
	return slices.Min(loaded) > 0 && idle >= slices.Max(loaded)
}

// frequencies lists what a frequency may be. One that is not set is its group's, and else the model's.
func (c *Config) frequencies(name, group string, byDefault int) []int {
	orElse := func(values, others []int) []int {
		if !slices.Contains(values, 0) {
			return values
		}
		return append(slices.DeleteFunc(slices.Clone(values), func(value int) bool { return value == 0 }), others...)
	}
	return orElse(c.Values(name), orElse(c.Values(group), []int{byDefault}))
}
