// Package login holds an RTM login of agentd's own. It runs Agora's native library in the agentd-rtm process,
// renews its token, and can interrupt the agent. [Check] tries a config without logging in.
//
//	client := login.New(cfg, host)
//	go retry.Supervise(ctx, client, host.Health)
//	err := client.Join(login.Session{Channel: "kitchen"})
package login
