package bench

import "time"

// variation draws again the parameters in which a world differs from the plainest.
type variation func(r random, d *device)

func falseIs(m meaning) variation { return func(_ random, d *device) { d.Server.False = m } }

func padded(r random, d *device) { d.Server.Offset = r.ms(100, 800) }

func short(r random, d *device) { d.Server.Offset = -r.ms(200, 1500) }

func steadyRatio(r random, d *device) {
	d.Server.Ratio = pick(r, r.between(0.75, 0.95), r.between(1.03, 1.1))
}

func textGuess(r random, d *device) {
	d.Server.Ratio, d.Server.Spread = r.between(0.8, 1.15), r.between(0.05, 0.25)
}

func fixedLead(r random, d *device) {
	d.Server.False, d.Server.Offset, d.Server.Error = playbackEnd, -r.ms(200, 2000), r.ms(0, 30)
}

func realEnd(r random, d *device) {
	d.Server.False, d.Server.Offset, d.Server.Error = playbackEnd, r.ms(0, 100), 0
}

func anyFalse(r random, d *device) {
	pick(r, falseIs(estimate), textGuess, falseIs(generationEnd), fixedLead, realEnd)(r, d)
}

func longGaps(r random, d *device) { d.Gap = span{r.ms(200, 1000), r.ms(1000, 1600)} }

func slowStart(r random, d *device) { d.Wait = r.span(ms(500, 2500), ms(1000, 3500)) }

func closers(r random, d *device) { d.Closers = r.between(0.6, 1) }

func stalls(r random, d *device) {
	d.Stalls, d.Stall = r.between(0.2, 0.6), r.span(ms(100, 300), ms(200, 1200))
}

func noStalls(_ random, d *device) { d.Stalls = 0 }

func toolCall(r random, d *device) { d.ToolCall = r.span(ms(2500, 6000), ms(1000, 12000)) }

func oneWord(r random, d *device) { d.OneWord = r.between(0.7, 1) }

func longReplies(r random, d *device) {
	d.OneWord, d.MinLength = 0, r.span(ms(60000, 60000), ms(0, 60000))
}

func quiet(_ random, d *device) { d.GainDB = -30 }

func with(lowDB, highDB float64, kinds ...background) variation {
	return func(r random, d *device) { d.Background, d.BackgroundDB = pick(r, kinds...), r.between(lowDB, highDB) }
}

func heardBy(kind MonitorKind) variation {
	return func(r random, d *device) { d.Monitor = drawMonitor(r, kind) }
}

func plays(p player) variation { return func(_ random, d *device) { d.Player = p } }

func exactLength(_ random, d *device) { d.Server.False, d.Server.ExactLength = generationEnd, true }

func wordTimes(r random, d *device) {
	d.Server.WordLead, d.Server.WordBias, d.Server.WordError = r.ms(200, 3000), r.ms(-30, 30), r.ms(10, 40)
}

// queued has no stalls, and its generation cannot end before the app has the audio.
func queued(r random, d *device) {
	d.Player, d.Stalls, d.Server.WaitShare, d.Monitor = stopsWriting, 0, 1, drawMonitor(r, Timed)
	d.Monitor.Buffer = scale(time.Second, r.logBetween(0.2, 30))
}
