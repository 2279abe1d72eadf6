//go:build unix

package process

import "syscall"

// Extension is what the name of an executable must end in.
const Extension = ""

func newGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader int) error { return syscall.Kill(-leader, syscall.SIGKILL) }
