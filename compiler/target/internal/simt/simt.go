// Package simt holds what the simulators have in common: masks of the invocations that run in step, the
// turns that threads take between barriers, and the first fault that one meets.
package simt

import (
	"fmt"
	"math"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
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

// SignBit is that of a 32-bit float.
const SignBit = 1 << 31

// FusedMultiplyAdd returns x*y + z of 32-bit floats, rounded once.
func FusedMultiplyAdd(x, y, z uint32) uint32 {
	wide := func(bits uint32) float64 { return float64(math.Float32frombits(bits)) }
	// Rounding twice is faster, and the same unless the first lands on a tie of the second.
	const droppedBits, leastNormal = 52 - 23, 0x1p-126
	if sum := wide(x)*wide(y) + wide(z); math.Abs(sum) >= leastNormal && math.Float64bits(sum)%(1<<droppedBits) != 1<<(droppedBits-1) {
		return math.Float32bits(float32(sum))
	}
	return uint32(ir.OpFFused.Info().Eval(ir.Sizes{In: 32, Out: 32}, uint64(x), uint64(y), uint64(z), 0))
}

// FlushedMultiplyAdd is [FusedMultiplyAdd] on hardware without denormals.
func FlushedMultiplyAdd(x, y, z uint32) uint32 {
	return ir.FlushDenormal(FusedMultiplyAdd(ir.FlushDenormal(x), ir.FlushDenormal(y), ir.FlushDenormal(z)))
}
