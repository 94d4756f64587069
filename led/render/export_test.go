package render

const (
	FadeTime  = fadeTime
	FlashTime = flashTime
	Step      = step
)

var White = Pixel(white)
