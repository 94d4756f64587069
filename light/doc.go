// Package light holds what home automation has asked of the LEDs, and keeps it across restarts and power cuts.
//
//	store, settings := light.OpenStore("/var/lib/agentd", part)
//	go retry.Supervise(ctx, store, part)
//	settings = settings.With(light.Change{On: new(true)})
//	store.Save(settings)
package light
