// Package lva follows linux-voice-assistant through its peripheral API, and can stop its reply.
package lva
