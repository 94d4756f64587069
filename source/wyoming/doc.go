// Package wyoming follows a wyoming-satellite through the events that it sends to its --event-uri.
package wyoming
