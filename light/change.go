package light

// Change sets some of the Settings. A nil field is left as it is.
type Change struct {
	On         *bool
	Color      *Color
	Effect     *Effect
	Brightness *uint8
}

// With returns the settings after change.
func (s Settings) With(change Change) Settings {
	if change.On != nil {
		s.On = *change.On
	}
	if change.Color != nil {
		s.Color = *change.Color
	}
	if change.Effect != nil {
		s.Effect = *change.Effect
	}
	if change.Brightness != nil {
		s.Brightness = *change.Brightness
	}
	return s
}
