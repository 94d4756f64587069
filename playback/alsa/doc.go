// Package alsa hears the speaker through the kernel's status files under /proc/asound.
//
// They say when a player starts and when it has drained, but nothing of levels. So this monitor suits players that
// open the device for each reply, such as aplay. It needs no permission, and reads nothing unless it is armed.
package alsa
