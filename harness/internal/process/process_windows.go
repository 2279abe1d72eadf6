package process

import (
	"os/exec"
	"strconv"
	"syscall"
)

// Extension is what the name of an executable must end in.
const Extension = ".exe"

func newGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killGroup(leader int) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run()
}
