// Package simt holds what the simulators have in common: masks of the invocations that run in step, the
// turns that threads take between barriers, and the first fault that one meets.
package simt

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/target"
)

// Load hands each binary of a program, with its state, to a simulator.
func Load[State target.State](binaries []target.Binary, load func(code []byte, state State) error) error {
	for _, b := range binaries {
		state, ok := b.State.(State)
		if !ok {
			return fmt.Errorf("the %s shader is for another target", b.Stage)
		}
		if err := load(b.Code, state); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimSpace(b.Stage.String()+" "+b.Variant), err)
		}
	}
	return nil
}

// TakeTurns runs threads to their ends, each from one barrier to the next in turn.
func TakeTurns[Thread any](threads []Thread, run func(Thread) (ended bool, err error)) error {
	for running := true; running; {
		running = false
		for _, t := range threads {
			ended, err := run(t)
			if err != nil {
				return err
			}
			running = running || !ended
		}
	}
	return nil
}

// A Fault keeps the first thing that went wrong in an instruction, which can then run on to its end.
type Fault struct{ Err error }

// Fail records an error, if it is the first.
func (f *Fault) Fail(err error) {
	if f.Err == nil {
		f.Err = err
	}
}

// Failf is [Fault.Fail] with a message.
func (f *Fault) Failf(format string, args ...any) {
	if f.Err == nil {
		f.Err = fmt.Errorf(format, args...)
	}
}

// The parts of a 32-bit float.
const SignBit, exponentBits = 1 << 31, 0xff << 23

// Flush turns a denormal float into the zero of its sign.
func Flush(x uint32) uint32 {
	if x&exponentBits == 0 {
		return x & SignBit
	}
	return x
}
