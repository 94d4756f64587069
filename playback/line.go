package playback

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"agentd/protocol"
)

// LineType is the event_type of a socket line that carries an Observation.
const LineType = "playback.monitor"

// MaxLinePeaks is the most frames that one line may carry: ten seconds.
const MaxLinePeaks = 1000

// maxAhead is the most sound that a stream may have queued.
const maxAhead = 5 * time.Minute

// silenceDB stands for digital silence, since JSON has no minus infinity.
const silenceDB = -120

// AppendLine appends o as a socket line, without the newline. Levels are in dBFS, to a tenth.
func AppendLine(dst []byte, o Observation) []byte {
	dst = append(dst, `{"event_type":"`+LineType+`","payload":{"monitor":"`...)
	dst = append(dst, o.Monitor...)
	dst = append(dst, `","sign":"`...)
	dst = append(dst, o.Sign...)
	dst = append(dst, '"')
	if o.Sign != Ready && (o.Sign != Lost || o.Stream != 0) {
		dst = strconv.AppendUint(append(dst, `,"stream":`...), uint64(o.Stream), 10)
	}
	switch o.Sign {
	case Opened:
		dst = strconv.AppendInt(append(dst, `,"age_ms":`...), o.Age.Milliseconds(), 10)
	case Levels:
		dst = append(dst, `,"db":[`...)
		for i, peak := range o.Peaks {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = strconv.AppendFloat(dst, lineLevel(peak), 'f', -1, 64)
		}
		dst = append(dst, ']')
	}
	if o.Timed {
		dst = strconv.AppendInt(append(dst, `,"ahead_ms":`...), o.Ahead.Milliseconds(), 10)
	}
	return append(dst, "}}"...)
}

func lineLevel(peak float32) float64 {
	tenths := math.Round(200 * math.Log10(float64(peak)))
	switch {
	case tenths >= 0:
		return 0
	case tenths > 10*silenceDB:
		return tenths / 10
	}
	return silenceDB // NaN too
}

// DecodeLine reads a line that AppendLine wrote. It returns protocol.ErrUnknown for a line of another type.
func DecodeLine(line protocol.Object) (Observation, error) {
	if line.Value("event_type").Str != LineType {
		return Observation{}, protocol.ErrUnknown
	}
	payload := line.Require("payload").Object("payload")
	stream := payload.Int("stream")
	if stream < 0 || stream > math.MaxUint32 {
		payload.Fail("stream", "want a number from 0 to 4294967295")
	}
	o := Observation{
		Monitor: lineChoice(payload, "monitor", Pulse, ALSA, Tap),
		Sign:    lineChoice(payload, "sign", Ready, Lost, Opened, Levels, Rewound, Closed),
		Stream:  uint32(stream),
		Timed:   payload.Has("ahead_ms"),
	}
	ahead := payload.Int("ahead_ms")
	if limit := maxAhead.Milliseconds(); ahead < -limit || ahead > limit {
		payload.Fail("ahead_ms", fmt.Sprintf("want a number from %d to %d", -limit, limit))
	}
	o.Ahead = time.Duration(ahead) * time.Millisecond
	switch o.Sign {
	case Opened:
		age := payload.Int("age_ms")
		if age < 0 {
			payload.Fail("age_ms", "want 0 or more")
		}
		o.Age = time.Duration(min(age, UnknownAge.Milliseconds())) * time.Millisecond
	case Levels:
		o.Peaks = linePeaks(payload)
	}
	if err := line.Err(); err != nil {
		return Observation{}, err
	}
	return o, nil
}

// lineChoice returns the constant, so that an Observation does not keep its line's memory alive.
func lineChoice[T ~string](payload protocol.Object, key string, choices ...T) T {
	text := payload.Require(key).String(key)
	for _, choice := range choices {
		if text == string(choice) {
			return choice
		}
	}
	payload.Fail(key, fmt.Sprintf("want one of %v", choices))
	return ""
}

func linePeaks(payload protocol.Object) []float32 {
	var peaks []float32
	list := payload.Value("db")
	valid := list.IsArray()
	list.ForEach(func(_, level gjson.Result) bool {
		valid = valid && level.Type == gjson.Number && len(peaks) < MaxLinePeaks
		var peak float32
		if level.Num > silenceDB {
			peak = float32(math.Pow(10, min(level.Num, 0)/20))
		}
		peaks = append(peaks, peak)
		return valid
	})
	if !valid || len(peaks) == 0 {
		payload.Fail("db", fmt.Sprintf("want a list of 1 to %d levels in dBFS", MaxLinePeaks))
	}
	return peaks
}
