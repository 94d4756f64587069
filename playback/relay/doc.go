// Package relay follows a user's sound server for a daemon that cannot reach it. It is `agentd monitor`.
//
// The relay connects to the sound server only once a daemon has answered, since connecting may start the server.
// It then stays connected, so that it can give a restarted daemon the true age of each stream. It records only
// while a connected daemon asks for levels. Only levels leave the process.
package relay
