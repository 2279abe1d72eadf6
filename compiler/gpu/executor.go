package gpu

import (
	"errors"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An Executor runs the shaders of one program. It is asked only for the stages that the
// program has, and serves one goroutine.
//
// A batch has any length from one up. The executor cuts it into threads of its own width,
// so the last thread usually has dead lanes.
type Executor interface {
	ShadeVertices(*Env, []Vertex) error
	ShadePatches(*Env, []Patch) error
	ShadeDomain(*Env, *Patch, []DomainPoint) error
	ShadePrimitives(*Env, []Primitive) error
	ShadeQuads(*Env, *Setup, []Quad) error
	RunWorkgroup(*Env, *Workgroup) error
	// SubgroupSize returns how many consecutive invocations of a stage share a thread.
	SubgroupSize(ir.Stage) int
}

// NoGeometry is embedded by an [Executor] whose GPU has no stage between vertices and fragments.
type NoGeometry struct{}

var errNoGeometry = errors.New("the GPU has no tessellation or geometry shaders")

// ShadePatches implements [Executor].
func (NoGeometry) ShadePatches(*Env, []Patch) error { return errNoGeometry }

// ShadeDomain implements [Executor].
func (NoGeometry) ShadeDomain(*Env, *Patch, []DomainPoint) error { return errNoGeometry }

// ShadePrimitives implements [Executor].
func (NoGeometry) ShadePrimitives(*Env, []Primitive) error { return errNoGeometry }

// A Narrow executor has only half floats in its fragment shaders.
type Narrow interface {
	// Widened returns one that runs the same code in 32-bit floats, which tells rounding errors from faults.
	Widened() Executor
}

// An Env is what all the invocations of a draw or a dispatch have in common.
type Env struct {
	Resources Resources

	FirstVertex, BaseVertex, BaseInstance, DrawID uint32
	ViewIndex                                     uint32
	BlendEquation                                 ir.BlendEquation
	FramebufferSize                               [2]uint32

	// ReadsUndefined says that the source computes with values that it never set, so a simulator
	// must not take the use of an unwritten register for the compiler's fault.
	ReadsUndefined bool

	// Budget is how many more instructions may be executed, counting one for a whole thread.
	Budget int64
}

// SystemValue returns a lane of one of the system values that a whole draw has in common, or else 0.
func (e *Env) SystemValue(value ir.SystemValue, lane int) uint32 {
	switch value {
	case ir.SysFirstVertex:
		return e.FirstVertex
	case ir.SysBaseVertex:
		return e.BaseVertex
	case ir.SysBaseInstance:
		return e.BaseInstance
	case ir.SysDrawID:
		return e.DrawID
	case ir.SysViewIndex:
		return e.ViewIndex
	case ir.SysBlendEquation:
		return uint32(e.BlendEquation)
	case ir.SysFramebufferSize:
		return math.Float32bits(float32(e.FramebufferSize[lane]))
	}
	return 0
}

// ErrEndless says that shaders used up their budget of instructions.
var ErrEndless = errors.New("the shader does not end")

// Spend charges instructions to the budget. An executor calls it at least once for each
// turn of a loop, and gives up with its error.
func (e *Env) Spend(instructions int) error {
	if e.Budget -= int64(instructions); e.Budget < 0 {
		return ErrEndless
	}
	return nil
}

// A Vec4 is four 32-bit components, whose type the shader decides. A 64-bit value takes two,
// low half first.
type Vec4 [4]uint32

// Floats returns the vector that holds four floats.
func Floats(f [4]float32) Vec4 {
	return Vec4{math.Float32bits(f[0]), math.Float32bits(f[1]), math.Float32bits(f[2]), math.Float32bits(f[3])}
}

// Float reads a component as a float.
func (v Vec4) Float(component int) float32 { return math.Float32frombits(v[component]) }

// Floats reads all the components as floats.
func (v Vec4) Floats() [4]float32 { return [4]float32{v.Float(0), v.Float(1), v.Float(2), v.Float(3)} }

// Slots holds the inputs or the outputs of one vertex or patch. Outputs start as zeros.
type Slots [ir.NumSlots]Vec4

// A Vertex is an invocation of a vertex shader.
type Vertex struct {
	ID, Instance uint32 // ir.SysVertexID and ir.SysInstanceID
	In, Out      Slots
}

// A Patch is the work of a tessellation control shader, which has an invocation for each of
// Out, and then the input of an evaluation shader.
type Patch struct {
	ID       uint32
	In       []*Slots
	Out      []Slots
	PerPatch Slots // the slots for which IsPerPatch holds
}

// A DomainPoint is an invocation of a tessellation evaluation shader.
type DomainPoint struct {
	Coord [3]float32
	Out   Slots
}

// A Primitive is an invocation of a geometry shader.
type Primitive struct {
	ID, Invocation uint32
	In             []*Slots
	Emitted        []EmittedVertex
}

// An EmittedVertex is one that a geometry shader sent to a stream.
type EmittedVertex struct {
	Stream    uint8
	EndsStrip bool
	Out       Slots
}

// Emit sends a copy of the outputs to a stream.
func (p *Primitive) Emit(stream uint8, out *Slots) {
	p.Emitted = append(p.Emitted, EmittedVertex{Stream: stream, Out: *out})
}

// EndStrip finishes the strip that a stream is building.
func (p *Primitive) EndStrip(stream uint8) {
	for i := range slices.Backward(p.Emitted) {
		if p.Emitted[i].Stream == stream {
			p.Emitted[i].EndsStrip = true
			return
		}
	}
}

// A Workgroup is the invocations of a compute shader that share memory. That memory is the executor's.
type Workgroup struct {
	ID, Count, Size [3]uint32
	// SharedBytes is how much more of it the arguments of a kernel ask for.
	SharedBytes int
}

// Invocations returns how many the workgroup has.
func (w *Workgroup) Invocations() int { return int(w.Size[0] * w.Size[1] * w.Size[2]) }

// LocalID returns the place of an invocation, given its index.
func (w *Workgroup) LocalID(index int) Vec4 {
	i := uint32(index)
	return Vec4{i % w.Size[0], i / w.Size[0] % w.Size[1], i / w.Size[0] / w.Size[1]}
}

// SystemValue is [Env.SystemValue], with those that a whole workgroup has in common too.
func (w *Workgroup) SystemValue(env *Env, value ir.SystemValue, lane int) uint32 {
	switch value {
	case ir.SysWorkgroupID:
		return w.ID[lane]
	case ir.SysNumWorkgroups:
		return w.Count[lane]
	case ir.SysWorkgroupSize:
		return w.Size[lane]
	}
	return env.SystemValue(value, lane)
}

// MaxColorTargets is how many colours a fragment shader can write.
const MaxColorTargets = 8

// A Quad is two by two invocations of a fragment shader. Pixel i is at (X + i&1, Y + i>>1).
type Quad struct {
	X, Y int32 // both even
	// Coverage has a bit for each covered sample of a pixel, and is ir.SysSampleMaskIn.
	// A pixel with none is a helper.
	Coverage [4]uint32
	// Behind is what ir.OpLoadTarget gives. It is set only for a shader that has one.
	Behind [4]Vec4
	Out    [4]Fragment
}

// A Fragment is what an invocation of a fragment shader leaves.
type Fragment struct {
	Discarded bool
	written   uint16
	outputs   [ir.SlotGeneric + MaxColorTargets - ir.SlotDepth]Vec4
}

// Output marks a slot as written, and returns the place for its value. The colour for render
// target i is ir.SlotGeneric + i. What is never marked does not reach the framebuffer.
func (f *Fragment) Output(slot ir.Slot) *Vec4 {
	f.written |= 1 << (slot - ir.SlotDepth)
	return &f.outputs[slot-ir.SlotDepth]
}

// Written returns an output, and whether it was written.
func (f *Fragment) Written(slot ir.Slot) (Vec4, bool) {
	return f.outputs[slot-ir.SlotDepth], f.written>>(slot-ir.SlotDepth)&1 != 0
}
