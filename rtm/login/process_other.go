//go:build !linux

package login

import "syscall"

// childAttributes is empty here: the bridge still exits when the daemon's end of its stdin closes.
func childAttributes() *syscall.SysProcAttr { return nil }
