package rtm_test

import (
	"strings"

	"agentd/state"
	"agentd/test/testbed"
)

// brief writes inputs as short words, such as "+speaking -listening interrupt".
func brief(inputs []state.Input) string {
	flags := map[state.Kind]string{
		state.SetListening: "listening", state.SetThinking: "thinking", state.SetSpeaking: "speaking", state.SetLink: "link",
	}
	others := map[state.Kind]string{state.Clear: "clear", state.Interrupt: "interrupt", state.Error: "error", state.WordTimes: "words"}
	var words []string
	for _, in := range inputs {
		switch name, isFlag := flags[in.Kind]; {
		case !isFlag:
			words = append(words, others[in.Kind])
		case in.On:
			words = append(words, "+"+name)
		default:
			words = append(words, "-"+name)
		}
	}
	return strings.Join(words, " ")
}

var flag = testbed.Flag
