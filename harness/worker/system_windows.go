package worker

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// handlesVariable names the pipes, since Windows does not number what a process inherits.
const handlesVariable = "SHADERDB_WORKER_PIPES"

// bequeath gives a command the pipes that [inherited] returns in it.
func bequeath(cmd *exec.Cmd, requests, answers *os.File) {
	cmd.SysProcAttr.AdditionalInheritedHandles = []syscall.Handle{syscall.Handle(requests.Fd()), syscall.Handle(answers.Fd())}
	cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d %d", handlesVariable, requests.Fd(), answers.Fd()))
}

func inherited() (requests, answers *os.File) {
	var in, out uintptr
	_, _ = fmt.Sscan(os.Getenv(handlesVariable), &in, &out) // without a supervisor, the first write fails
	return os.NewFile(in, "requests"), os.NewFile(out, "answers")
}

// CPUTime returns the processor time that all threads of this process have used. Windows counts it in steps of 16 ms.
func CPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // a process may always ask of itself
	span := func(t windows.Filetime) time.Duration {
		return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
	}
	return span(kernel) + span(user)
}
