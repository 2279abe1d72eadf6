package worker

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// AnyCore picks one of the cores that this process may use. Workers that are to be compared
// share one, since cores differ in speed and in what else runs on them.
func AnyCore() Core {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return 0
	}
	cpu := -1
	for skip := rand.IntN(allowed.Count()); skip >= 0; {
		if cpu++; allowed.IsSet(cpu) {
			skip--
		}
	}
	return Core(cpu + 1)
}

// start starts a command on the core, from a thread that is confined to it for that long.
func (c Core) start(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed, only unix.CPUSet
	if c != 0 && unix.SchedGetaffinity(0, &allowed) == nil {
		only.Set(int(c) - 1)
		if unix.SchedSetaffinity(0, &only) == nil {
			defer unix.SchedSetaffinity(0, &allowed) //nolint:errcheck // they were allowed a moment ago
		}
	}
	return cmd.Start()
}

// residentBytes returns the private memory of this process, which takes in a driver's heap.
func residentBytes() int64 {
	var size, resident, shared int64
	pages, _ := os.ReadFile("/proc/self/statm") // without it, only Go's heap is watched
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}
