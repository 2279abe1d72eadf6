//go:build !linux

package worker

import "os/exec"

// AnyCore returns no core in particular, since this system does not confine processes to one.
func AnyCore() Core { return 0 }

func (Core) start(cmd *exec.Cmd) error { return cmd.Start() }

func residentBytes() int64 { return 0 }
