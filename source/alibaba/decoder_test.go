package alibaba

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentd/protocol"
	"agentd/state"
)

func decode(t testing.TB, d *Decoder, text string) (protocol.Message, error) {
	t.Helper()
	line, err := protocol.Parse(text)
	require.NoError(t, err)
	return d.Decode(0, line)
}

func accept(t testing.TB, d *Decoder, text string) protocol.Message {
	t.Helper()
	message, err := decode(t, d, text)
	require.NoError(t, err, text)
	return message
}

func chat(name, value string) string {
	return fmt.Sprintf(`{"event_type":"aichat.%s","payload":{"value":%s}}`, name, value)
}

func chatMessage(request string, messageState int) string {
	return fmt.Sprintf(`{"event_type":"aichat.message","payload":{"requestId":%q,"messageState":%d}}`, request, messageState)
}

func on(kind state.Kind) state.Input  { return state.Input{Kind: kind, On: true} }
func off(kind state.Kind) state.Input { return state.Input{Kind: kind} }

func fault(module, code, message string) state.Input {
	return state.Input{Kind: state.Error, Fault: state.Fault{Module: module, Code: code, Message: message}}
}

type inputs = []state.Input

var meanings = map[string]inputs{
	`{"type":1001,"data":{"state":1}}`:      {on(state.SetListening), off(state.SetThinking), off(state.SetSpeaking)},
	`{"type":1001,"data":{"state":2}}`:      {on(state.SetThinking), off(state.SetListening), off(state.SetSpeaking)},
	`{"type":1001,"data":{"state":3}}`:      {on(state.SetSpeaking), off(state.SetThinking), off(state.SetListening)},
	`{"type":1000,"data":{"code":4005}}`:    {fault("aicall", "4005", "speech recognition failed")},
	`{"type":1000,"data":{"code":7}}`:       {fault("aicall", "7", "the agent reported an error")},
	`{"type":1010}`:                         {off(state.SetLink)},
	`{"type":1016,"data":{"reason":2}}`:     {off(state.Interrupt)},
	`{"type":1100,"senderId":"me"}`:         {off(state.Clear)},
	`{"type":1002,"data":{"text":"hi"}}`:    nil,
	`{"type":1003,"data":{"end":true}}`:     nil,
	chat("engine_state", "0"):               {off(state.SetLink)},
	chat("engine_state", "1"):               {off(state.SetLink)},
	chat("engine_state", "2"):               {on(state.SetLink)},
	chat("engine_state", "3"):               {off(state.SetLink)},
	chat("engine_state", `"ConnectFailed"`): {off(state.SetLink), fault("aichat", "connect_failed", "the chat engine could not connect")},
	chat("response_state", "1"):             {off(state.SetThinking)},
	chat("response_state", "2"):             {on(state.SetThinking)},
	chat("response_state", "3"):             {on(state.SetThinking)},
	chat("play_state", "0"):                 nil,
	chat("play_state", "1"):                 {on(state.SetSpeaking), off(state.PlayerStarted)},
	chat("play_state", "2"):                 {off(state.PlayerFinished), off(state.SetSpeaking)},
	chat("play_state", "3"):                 {off(state.PlayerFinished), off(state.SetSpeaking), fault("aichat", "play_failed", "the reply could not be played")},
	chat("play_state", "4"):                 {off(state.PlayerFinished), off(state.SetSpeaking)},
	chatMessage("r", 3):                     nil,
	chatMessage("r", 4):                     {off(state.Interrupt)},
	chatMessage("r", 5):                     nil,
	chatMessage("r", 6):                     {fault("aichat", "message_failed", "the message failed")},

	`{"event_type":"aichat.message","payload":{"id":"d","requestId":7,"msgState":4}}`: {off(state.Interrupt)},
	`{"event_id":"e","event_type":"aichat.play_state","payload":{"value":1,"id":"d","timestamp":9}}`: {
		{Kind: state.SetSpeaking, On: true, ID: "e", Stamp: 9}, {Kind: state.PlayerStarted, ID: "e/player", Sound: "d"},
	},
}

func TestEachLineHasItsMeaning(t *testing.T) {
	for line, want := range meanings {
		assert.Equal(t, want, accept(t, new(Decoder), line).Inputs, line)
	}
}

// spell writes out all of a message, so that two can be compared.
func spell(message protocol.Message) string {
	if message.Echo == nil {
		return fmt.Sprint(message.Type, message.Inputs)
	}
	return fmt.Sprint(message.Type, message.Inputs, string(message.Echo()))
}

func TestEachPlatformsNameMeansItsNumber(t *testing.T) {
	for _, c := range []struct{ event, name, number string }{
		{"engine_state", "Disconnect", "3"},
		{"engine_state", "Disconnected", "3"},
		{"engine_state", "CONNECTED", "2"},
		{"response_state", "Replaying", "3"},
		{"response_state", "ARTCAIChatAgentResponseStateThinking", "2"},
		{"response_state", "AIChatAgentResponseState.Listening", "1"},
		{"play_state", ".playing", "1"},
		{"play_state", "Ended", "4"},
	} {
		assert.Equal(t, spell(accept(t, new(Decoder), chat(c.event, c.number))), spell(accept(t, new(Decoder), chat(c.event, `"`+c.name+`"`))), c.name)
	}
}

func TestOtherLinesAreLeftUnharmedForTheNextDecoder(t *testing.T) {
	for _, text := range []string{
		`{}`, `{"type":"ready_resp"}`, `{"type":1011,"data":"x"}`, `{"type":1001.5}`, `{"event_type":7}`,
		`{"type":6,"channelName":"c"}`, `{"event_type":"state.speaking","type":1001}`, `{"event_type":"aichat.new"}`,
	} {
		line, err := protocol.Parse(text)
		require.NoError(t, err)
		_, err = new(Decoder).Decode(0, line)
		require.ErrorIs(t, err, protocol.ErrUnknown, text)
		assert.NoError(t, line.Err(), text)
	}
}

func TestBadLinesNameTheirCause(t *testing.T) {
	for line, cause := range map[string]string{
		`{"type":1001}`:                    "data.state: missing",
		`{"type":1001,"data":{"state":4}}`: "data.state: want one of 1 (Listening), 2 (Thinking), 3 (Speaking)",
		`{"type":1001,"data":"{}"}`:        "data: want an object, got a string",
		`{"type":1002,"data":{"text":1}}`:  "data.text: want a string",
		chat("play_state", "null"):         "payload.value: missing",
		chat("play_state", "false"):        "payload.value: want one of 0 (Init)",
		chat("play_state", "1.5"):          "payload.value: want one of",
		chat("engine_state", `""`):         "payload.value: want one of",
		`{"event_type":"aichat.message"}`:  "payload.messageState: missing",
	} {
		message, err := decode(t, new(Decoder), line)
		require.ErrorContains(t, err, cause, line)
		assert.Zero(t, message)
	}
}

func TestARepeatedEndingIsOneEvent(t *testing.T) {
	const bad = `{"event_type":"aichat.message","payload":{"requestId":"c","messageState":4,"isEnd":1}}`
	var d Decoder
	announces := func(line string) bool { return len(accept(t, &d, line).Inputs) > 0 }

	assert.True(t, announces(chatMessage("a", messageInterrupted)))
	assert.True(t, announces(chatMessage("b", messageFailed)))
	assert.False(t, announces(chatMessage("a", messageInterrupted)))
	assert.False(t, announces(chatMessage("b", messageFailed)))

	accept(t, &d, chatMessage("b", messageTransferring))
	assert.True(t, announces(chatMessage("b", messageFailed)), "sent again")

	assert.True(t, announces(chatMessage("", messageInterrupted)))
	assert.False(t, announces(chatMessage("", messageInterrupted)))
	accept(t, &d, chat("response_state", "2"))
	assert.True(t, announces(chatMessage("", messageInterrupted)), "a new turn with no id")

	_, err := decode(t, &d, bad)
	require.Error(t, err)
	assert.True(t, announces(chatMessage("c", messageInterrupted)), "a rejected line is not remembered")

	d.Reset()
	assert.True(t, announces(chatMessage("a", messageInterrupted)), "the app's link came back")
	accept(t, &d, chat("engine_state", "3"))
	assert.True(t, announces(chatMessage("a", messageInterrupted)), "the engine's link came back")
}

func TestTokensNeverLeave(t *testing.T) {
	const token = `"appSign":"SECRET","token":"SECRET","nonce":"SECRET"`
	for _, line := range []string{
		`{"type":1006,"data":{` + token + `}}`,
		`{"type":1010,"data":{"message":"SECRET",` + token + `}}`,
		`{"event_type":"aichat.auth_token","payload":{` + token + `}}`,
		`{"event_type":"aichat.engine_state","payload":{"value":2,` + token + `}}`,
		`{"event_type":"aichat.message","payload":{"messageState":6,"extend":"SECRET",` + token + `}}`,
		chat("engine_state", `"SECRET"`),
	} {
		message, err := decode(t, &Decoder{Transcripts: true}, line)
		assert.NotContains(t, fmt.Sprint(spell(message), err), "SECRET")
	}
}

func TestWordsNeedTranscriptsAndAreBounded(t *testing.T) {
	for _, format := range []string{
		`{"type":1002,"data":{"text":%q}}`, `{"type":1003,"data":{"text":%q}}`,
		`{"event_type":"aichat.message","payload":{"messageState":5,"text":%q}}`,
	} {
		line := fmt.Sprintf(format, strings.Repeat("你好", 20000))
		assert.NotContains(t, string(accept(t, new(Decoder), line).Echo()), "你")
		assert.Contains(t, string(accept(t, &Decoder{Transcripts: true}, line).Echo()), `"text":"`+strings.Repeat("你好", 4096/6)+`你"`)
	}
}

func FuzzDecode(f *testing.F) {
	for line := range meanings {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line, err := protocol.Parse(text)
		if err != nil {
			return
		}
		message, err := (&Decoder{Transcripts: true}).Decode(0, line)
		if err != nil {
			require.Zero(t, message)
			return
		}
		require.Equal(t, spell(message), spell(accept(t, &Decoder{Transcripts: true}, string(message.Echo()))), "the echo is the same event")
	})
}

func BenchmarkDecode(b *testing.B) {
	words := strings.Repeat("It is noon. ", 32<<10/12)
	for _, c := range []struct{ name, line string }{
		{"call_state", `{"type":1001,"data":{"state":3},"senderId":"robot_1","receiverId":""}`},
		{"play_state", chat("play_state", `"Playing"`)},
		{"subtitle_32KB", `{"type":1002,"data":{"text":"` + words + `","end":true,"sentenceId":7}}`},
		{"message_32KB", `{"event_type":"aichat.message","payload":{"requestId":"r","messageState":3,"text":"` + words + `"}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			var d Decoder
			for b.Loop() {
				line, _ := protocol.Parse(c.line)
				if _, err := d.Decode(0, line); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
