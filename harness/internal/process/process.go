// Package process prepares the child processes that run the code being measured: builds and workers.
package process

import (
	"os/exec"
	"slices"
	"strings"
)

// Isolate keeps Ctrl-C from a command, so that its parent does not take that for a crash, and keeps
// the database's password from it, since what it prints ends up in reports. If the command has a
// context, its end kills the command's children too.
func Isolate(cmd *exec.Cmd) {
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"SHADERDB_DB", "PGPASSWORD", "PGSSLPASSWORD"}, strings.ToUpper(name))
	})
	cmd.SysProcAttr = newGroup()
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return killGroup(cmd.Process.Pid) }
	}
}
