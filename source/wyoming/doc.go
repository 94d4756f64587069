// Package wyoming follows a wyoming-satellite through the events that it sends to its --event-uri:
// its turns, mute, errors and link.
//
//	server := wyoming.New(wyoming.Config{Listen: "tcp://127.0.0.1:10500"}, host)
//	retry.Supervise(ctx, server, host.Health)
package wyoming
