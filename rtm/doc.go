// Package rtm follows an Agora Conversational AI agent.
//
// A [Decoder] turns Agora's lines into state inputs: state messages, bare or in any SDK's envelope; presence;
// barge-ins, errors, transcripts and metrics; and the chunks of the RTC data stream. Agora says many things
// twice, and the decoder passes each on once.
//
// A [Client] holds an RTM login of agentd's own. It runs Agora's native library in the agentd-rtm process,
// replaces that process when it fails, renews its token, and can interrupt the agent:
//
//	client := rtm.NewClient(cfg, false, board.Part("rtm"))
//	go client.Run(ctx, func(message protocol.Message) { inbox <- message })
//	err := client.Join(rtm.Session{Channel: "kitchen"})
//
// [Check] tries a config without logging in.
package rtm
