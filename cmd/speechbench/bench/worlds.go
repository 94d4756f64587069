package bench

import "time"

// World is one row of the benchmark: how its devices differ from the plainest, and what agentd should score.
type World struct {
	Name       string
	Target     Target
	variations []variation
}

// Worlds lists the rows. Where a name does not say what the server's false means, it is a close estimate.
func Worlds() []World {
	var (
		levelAlone = Target{Early: 0.01, Median: 150 * time.Millisecond, OverTimer: true}
		steady     = Target{Early: 0.005, Median: 200 * time.Millisecond}
		exact      = Target{Early: 0.002, Median: 150 * time.Millisecond}
		foreseen   = Target{Early: 0.002, Median: 80 * time.Millisecond}
		atOnce     = Target{}
	)
	world := func(name string, target Target, variations ...variation) World {
		return World{name, target, variations}
	}
	return []World{
		world("close estimate", steady),
		world("steady: padded", steady, padded),
		world("steady: short", steady, short),
		world("steady: ratio", steady, steadyRatio),
		world("length includes the wait", levelAlone, falseIs(includesWait)),
		world("length omits the gaps", levelAlone, falseIs(omitsGaps)),
		world("text guess", levelAlone, textGuess),
		world("generation end", levelAlone, falseIs(generationEnd)),
		world("fixed lead", levelAlone, fixedLead),
		world("playback end", levelAlone, realEnd),

		world("long gaps, generation end", levelAlone, longGaps, falseIs(generationEnd)),
		world("long gaps, text guess", levelAlone, longGaps, textGuess),
		world("slow start", levelAlone, slowStart),
		world("slow start, in the length", levelAlone, slowStart, falseIs(includesWait)),
		world("slow start, generation end", levelAlone, slowStart, falseIs(generationEnd)),
		world("short closers", levelAlone, closers),
		world("short closers, text guess", levelAlone, closers, textGuess),
		world("stalls", levelAlone, stalls),
		world("tool call", levelAlone, toolCall),
		world("tool call, generation end", levelAlone, toolCall, falseIs(generationEnd)),
		world("one word", levelAlone, oneWord),
		world("a minute or more", levelAlone, longReplies),
		world("a minute or more, generation end", levelAlone, longReplies, falseIs(generationEnd)),
		world("chime before", levelAlone, with(-20, -6, chimeBefore)),
		world("chime after", levelAlone, with(-20, -6, chimeAfter)),
		world("music on another stream", levelAlone, with(-25, -3, otherMusic), heardBy(Pulse)),
		world("music starts with the reply", levelAlone, with(-25, -3, askedMusic), heardBy(Pulse)),
		world("music ducked, same stream", levelAlone, with(-45, -28, duckedMusic)),
		world("codec noise floor", levelAlone, with(-70, -52, codecNoise, gatedNoise)),
		world("-30 dB", levelAlone, quiet),
		world("-30 dB, noise at -60 dBFS", Target{Early: 0.03, Median: 400 * time.Millisecond}, quiet, with(-60, -60, whiteNoise)),

		world("exact length", exact, exactLength, noStalls),
		world("exact length, stalls", exact, exactLength, stalls),
		world("word times", foreseen, wordTimes, noStalls),
		world("word times, stalls", foreseen, wordTimes, stalls),
		world("queued", foreseen, queued),
		world("queued, generation end", foreseen, queued, falseIs(generationEnd)),
		world("stream closes", atOnce, anyFalse, plays(closesAfterReply)),
		world("stream closes each sentence", Target{AnyLateness: true}, plays(closesAfterClip)),
		world("player's report", atOnce, anyFalse, plays(reports)),
		world("barge-in", Target{Median: 120 * time.Millisecond}, plays(interrupted)),
	}
}
