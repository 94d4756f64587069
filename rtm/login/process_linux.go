package login

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from the bridge, and has the kernel kill it with the daemon even if it is frozen.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
