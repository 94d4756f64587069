package pulse

import (
	"encoding/binary"
	"strings"
	"time"

	"agentd/playback"
)

// protocolVersion is the first that says whether a stream is corked. Servers answer in the client's version.
const protocolVersion = 19

type opcode uint32

const (
	opError            opcode = 0
	opReply            opcode = 2
	opCreateRecorder   opcode = 5
	opDeleteRecorder   opcode = 6
	opAuth             opcode = 8
	opSetClientName    opcode = 9
	opLookupSink       opcode = 10
	opServerInfo       opcode = 20
	opSinkInputInfo    opcode = 29
	opSinkInputList    opcode = 30
	opSourceOutputInfo opcode = 31
	opSubscribe        opcode = 35
	opRecorderKilled   opcode = 65
	opEvent            opcode = 66
)

// An event's code is a facility and a change. A subscription has one bit for each facility.
const (
	facilityMask      = 0x0f
	facilitySink      = 0
	facilitySinkInput = 2
	facilityServer    = 7

	changeMask    = 0x30
	changeAdded   = 0x00
	changeUpdated = 0x10
	changeRemoved = 0x20
)

const (
	// batchFrames trades wake-ups for lateness.
	batchFrames = 3
	batchLength = batchFrames * playback.FrameLength
	// backlogFrames is how much the server keeps for a client that does not read.
	backlogFrames = 100
	frameRate     = int(time.Second / playback.FrameLength)
)

// sampling is what recorders ask for.
type sampling struct {
	playback.Format
	code       byte // the protocol's name for the encoding
	sampleSize int
}

var (
	// peakSampling has the server send one peak a frame.
	peakSampling = sampling{playback.Format{Rate: frameRate, Channels: 1, Encoding: playback.FloatLE}, 5, 4}
	// pcmSampling is for PipeWire, whose peaks come padded with zeros and at the wrong rate.
	// At the usual rate of its graph, it has nothing to resample.
	pcmSampling = sampling{playback.Format{Rate: 48000, Channels: 1, Encoding: playback.S16LE}, 3, 2}
)

// sinkInput is what the server says of one playback stream.
type sinkInput struct {
	index, sink uint32
	sinkLatency time.Duration
	corked      bool
	// passThrough marks a stream that only passes other sound on, such as an echo canceller's or a loopback's.
	passThrough bool
	// named is whether the stream belongs to the application that was asked for.
	named bool
}

func readSinkInput(v *values, application string) (in sinkInput) {
	in.index = v.number()
	v.skip(2) // title, module
	in.passThrough = v.number() == none
	in.sink = v.number()
	v.skip(3)    // format, channels, volumes
	v.duration() // the stream's own buffer
	in.sinkLatency = v.duration()
	v.skip(3) // resampler, driver, muted
	v.properties(func(key string, value []byte) {
		switch key {
		case "application.name", "application.process.binary", "node.name":
			in.named = in.named || strings.EqualFold(string(value), application)
		case "node.link-group":
			in.passThrough = true
		}
	})
	in.corked = v.flag()
	return in
}

// readHeldBack reads from a source output's info how much sound the server is keeping from that recorder.
func readHeldBack(v *values) time.Duration {
	v.skip(7) // index, title, module, client, source, format, channels
	return v.duration()
}

// recorderArgs asks to record a sink input, or else to hold a sink's monitor open and paused.
func (f sampling) recorderArgs(input uint32, monitor string) args {
	const channels, mono = 1, 0
	frameSize := uint32(f.Rate / frameRate * f.sampleSize)
	a := args(binary.BigEndian.AppendUint32(args{'a', f.code, channels}, uint32(f.Rate)))
	a = append(a, 'm', channels, mono)
	a = a.number(none).text(monitor).number(backlogFrames * frameSize).flag(input == none).number(batchFrames * frameSize)
	a = append(a, "00000"...) // the server may remap and remix, and keeps our format, rate and channels
	// Without "do not move", PipeWire would fall back to the default source, a microphone, if the stream went away.
	a = a.flag(true)
	a = a.flag(false) // variable rate
	a = a.flag(f == peakSampling)
	a = a.flag(true) // lower the sink's latency to a batch
	// WirePlumber 0.5 needs dont-fallback as well, or it links the whole sink in place of a stream that has just gone.
	a = a.properties("media.name", "Speaker level", "stream.capture.sink", "true", "node.dont-fallback", "true").number(input)
	a = a.flag(false)    // early requests
	a = a.flag(true)     // let an idle sink suspend
	return a.flag(false) // fail on suspend
}
