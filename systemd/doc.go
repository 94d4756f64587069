// Package systemd connects the daemon to its service manager: it takes over the activated socket,
// reports starting, reloading and stopping, and feeds the watchdog. Outside systemd every call does
// nothing.
//
// Importing the package removes systemd's variables from the environment, so that no child process
// can take the socket or speak for the daemon.
//
// The units, the udev rules and the service's user are the other files in this folder.
package systemd
