//go:build unix

package worker

import (
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// bequeath gives a command the pipes that [inherited] returns in it.
func bequeath(cmd *exec.Cmd, requests, answers *os.File) {
	cmd.ExtraFiles = []*os.File{requests, answers}
}

func inherited() (requests, answers *os.File) {
	return os.NewFile(3, "requests"), os.NewFile(4, "answers")
}

// CPUTime returns the processor time that all threads of this process have used.
func CPUTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // fails only for a clock that does not exist
	return time.Duration(t.Nano())
}
