package problem

import "agentd/internal/health"

// The problems of the daemon's sockets.
var (
	SocketLost = &health.Problem{
		Code: "socket_lost", Message: "new clients cannot connect: {1} was deleted or replaced, and cannot be made again: {2}",
		Fix: "remove whatever is in its place; if nothing is, restart agentd, under systemd with: sudo systemctl restart agentd.socket agentd",
	}
	TooManyClients = &health.Problem{
		Code: "too_many_clients", Message: "clients are being turned away from {1}: the limit is {2}",
		Fix: "find the program that keeps its connections open, with: sudo ss -xp",
	}
)
