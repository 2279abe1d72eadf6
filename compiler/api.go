package compiler

import (
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
)

type (
	// A Program is a set of sources that are linked together.
	Program = front.Program
	// A Source is one compilation unit.
	Source = front.Source
	// A Specialization is the value of one specialization constant.
	Specialization = front.Specialization
	// An Includer finds the files that GLSL includes. See [front.IncludeFrom].
	Includer = front.Includer
	// An Error is a fault in a source, with its file, line and column.
	Error = front.Error
	// An UnsupportedError names a feature that a valid program needs and a target lacks.
	UnsupportedError = ir.UnsupportedError
	// A Binary is the code for one variant of one stage, with its statistics.
	Binary = target.Binary
	// A Snapshot is a program between two passes.
	Snapshot = target.Snapshot
	// A PassTime is the time spent in one pass.
	PassTime = target.PassTime
	// PassInfo describes a pass.
	PassInfo = target.PassInfo
)

// Options steer a compilation. The zero value compiles for every target with every pass.
type Options struct {
	// Targets names the targets to compile for; none means all.
	Targets []string
	// Disable names optional passes to skip. See [Passes].
	Disable []string
	// Variant lists fixed-function state to build into the shaders, such as "flat" or
	// "clip-planes=0x3". See [github.com/shaderdb/shaderdb/compiler/variant.Settings].
	Variant []string
	// Vulkan reads GLSL in Vulkan's dialect, with sets, push constants and separate samplers.
	Vulkan bool
	// FreezeConstants promises that the application leaves at its default any specialization constant
	// that SPIR-V output cannot keep open, such as a cluster's size. Without it such a program is refused.
	FreezeConstants bool
	// Validate checks the IR after every pass, and every register allocation.
	Validate bool
	// ForceSpill leaves the allocator so few registers that most shaders spill. It exists to test spilling.
	ForceSpill bool
	// TimePasses fills [Result.PassTimes].
	TimePasses bool
	// Observe, when set, is called with the program as each pass leaves it.
	Observe func(Snapshot)
}

// A Result holds a program's code for each target, in the order asked for.
type Result struct {
	Targets   []TargetResult
	PassTimes []PassTime
}

// A TargetResult is a program's code for one target, or the reason why there is none.
type TargetResult struct {
	Target   string
	Binaries []Binary // in order of stage, then variant
	Kernel   *Kernel  // for an OpenCL kernel
	Err      error    // an [*UnsupportedError] if the hardware cannot run the program
}
