# shellcheck shell=bash
# Sourced by the scripts that try shaderdb on commits of their own making. It enters a scratch
# clone of HEAD, which has its own SHADERDB_HOME and is deleted on exit, and builds $shaderdb there.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$(dirname "${BASH_SOURCE[0]}")/.." "$scratch/clone"
cd "$scratch/clone" || exit
export SHADERDB_HOME=$scratch/home
scripts/build
shaderdb=$scratch/shaderdb
mv shaderdb "$shaderdb"

# commit MESSAGE commits every change, and fails if there is none.
commit() {
    git add --all
    git -c user.name=scratch -c user.email=scratch@localhost -c commit.gpgsign=false commit --quiet --message "$1"
}

# plant STATEMENT makes every compilation begin with a Go statement, which may call slowBy.
plant() {
    sed -i "/^func (c \*Compiler) Compile(/a\\$1" compiler/compiler.go
    cat >compiler/planted.go <<'GO'
package compiler

import (
	"syscall"
	"unsafe"
)

func cpuTime() float64 {
	const processClock = 2
	var t syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, processClock, uintptr(unsafe.Pointer(&t)), 0)
	return float64(t.Nano())
}

// slowBy returns a function that spins for a share of the CPU time spent until it is called.
func slowBy(share float64) func() {
	start := cpuTime()
	return func() {
		for end := start + (cpuTime()-start)*(1+share); cpuTime() < end; {
		}
	}
}
GO
}
