// Package login holds an RTM login of agentd's own. It runs Agora's native library in the agentd-rtm process,
// replaces that process when it fails, renews its token, and can interrupt the agent.
package login
