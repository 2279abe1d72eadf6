package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

// An emitter writes one container after another, and keeps its memory between them.
type emitter struct {
	llvm.Module
	selector
	control
	binder
	program  *ir.Program
	s        *stage
	pipeline pipeline
	writer   container.Writer
	written  []byte

	needs
	declared     [numOpcodes][llvm.NumBasicTypes]llvm.Value
	declarations []*llvm.Value // those of declared that are set
	lanes        []llvm.Value
	nodes        []llvm.Metadata
}

// needs is what one module has turned out to need so far.
type needs struct {
	minor       uint32
	flags       container.Flags
	luminance   bool
	loops       int
	handleType  llvm.Type
	memory      [ir.NumModes]array
	opaqueTruth llvm.Value // the variable that it is read from
}

// firstModelOfBindings is the shader model from which handles are made in another way.
const firstModelOfBindings = 6

// shader writes the container of stage i.
func (e *emitter) shader(p *ir.Program, stages []stage, i int) target.Binary {
	e.program, e.s = p, &stages[i]
	d := &e.pipeline
	d.describe(p, stages, i)
	entry, patch := e.module(0)
	if e.minor >= firstModelOfBindings && len(e.views) > 0 {
		entry, patch = e.module(e.minor)
	}
	e.collectFlags()
	instructions := e.Instructions()
	e.describe(entry, patch)
	e.written = e.writer.Write(&d.Shader, e.Append)

	state := &State{Minor: e.minor, Flags: e.flags, Threads: d.Threads, PatchVertices: d.InputPoints, Luminance: e.luminance}
	varyings := make([]Varying, 0, len(d.inputs)+len(d.perPatch)+len(d.outputs))
	varyings = append(append(append(varyings, d.inputs...), d.perPatch...), d.outputs...)
	inputs := len(d.inputs) + len(d.perPatch)*pick.Bit[int](d.Stage == container.Domain)
	state.Inputs, state.Outputs, state.Bindings = varyings[:inputs:inputs], varyings[inputs:], e.bindings()
	return target.Binary{
		Stage: e.s.Stage, Code: reuse.Cloned(e.written), State: state,
		Stats: []int64{int64(instructions), int64(e.loops), int64(len(e.written)), int64(len(state.Bindings))},
	}
}

// module writes the functions for a shader model, which they may raise.
func (e *emitter) module(minor uint32) (entry, patch llvm.Value) {
	e.Reset()
	for _, function := range e.declarations {
		*function = 0
	}
	e.declarations, e.needs = e.declarations[:0], needs{minor: minor}
	e.startBinding(minor >= firstModelOfBindings)
	e.surveyMemory()
	attributes := llvm.Plain
	switch {
	case e.s.KeepDenorms&32 != 0:
		attributes = llvm.KeepDenorms
	case e.s.FlushDenorms&32 != 0:
		attributes = llvm.FlushDenorms
	}
	if e.s.halves || attributes != llvm.Plain {
		e.minor = max(e.minor, 2)
	}
	if e.requiredWaveSize() != 0 {
		e.minor = max(e.minor, 6)
	}
	if e.s.patchFunc != nil {
		patch = e.function(patchName, e.s.patchFunc, attributes)
	}
	return e.function(entryName, e.s.Entry(), attributes), patch
}

func (e *emitter) function(name string, f *ir.Func, attributes llvm.Attributes) llvm.Value {
	e.cover(f)
	e.lanes = e.lanes[:0]
	function := e.Define(name, attributes)
	e.startFunction()
	e.allocateScratch()
	if e.s.Stage != ir.Geometry {
		e.completeOutputs()
	}
	e.leave(e.span(f.Body()), nil)
	return function
}

// typeOf returns the type that holds a scalar. A shader that does not compute in 16 bits keeps such
// values in the low half of an i32, whose high half is clear, and so runs on any device.
func (e *emitter) typeOf(t ir.Type) llvm.Type {
	switch t.Scalar() {
	case ir.F32:
		return llvm.Float
	case ir.Bool:
		return llvm.I1
	case ir.I64:
		return llvm.I64
	case ir.F64:
		return llvm.Double
	case ir.F16:
		if e.s.halves {
			return llvm.Half
		}
	case ir.I16:
		if e.s.halves {
			return llvm.I16
		}
	}
	return llvm.I32
}

// operand returns a scalar. What is undefined is 0, since the validator refuses to compute with undef.
func (e *emitter) operand(v ir.Value) llvm.Value {
	value := &e.values[v]
	if value.ref == 0 {
		in := e.f.Inst(v)
		value.ref = e.Const(e.typeOf(in.Type), uint64(in.Imm))
	}
	return value.ref
}

// lane returns a lane of a vector, or a scalar itself.
func (e *emitter) lane(v ir.Value, i int) llvm.Value {
	switch in := e.f.Inst(v); {
	case in.Type.Lanes() == 1 || in.Op == ir.OpUndef:
		return e.operand(v)
	case in.Op == ir.OpVec:
		return e.operand(e.f.Args(v)[i])
	}
	return e.lanes[int(e.values[v].ref)+i]
}

// defineLanes defines a scalar, or the lanes of a vector that are needed.
func (e *emitter) defineLanes(v ir.Value, lane func(i int) llvm.Value) {
	value, n := &e.values[v], e.f.Type(v).Lanes()
	if n == 1 {
		value.ref = lane(0)
		return
	}
	first := len(e.lanes)
	value.ref, e.lanes = llvm.Value(first), append(e.lanes, make([]llvm.Value, n)...)
	for i := range n {
		if value.needed>>i&1 != 0 {
			e.lanes[first+i] = lane(i)
		}
	}
}

// defineFields defines v from the fields of a struct, which have the type t.
func (e *emitter) defineFields(v ir.Value, t llvm.Type, fields llvm.Value) {
	e.defineLanes(v, func(i int) llvm.Value { return e.recast(e.Extract(t, fields, i), t, e.typeOf(e.f.Type(v))) })
}

// recast gives the bits of a value another type of the same size.
func (e *emitter) recast(x llvm.Value, from, to llvm.Type) llvm.Value {
	if from == to {
		return x
	}
	return e.Cast(llvm.Bitcast, to, x)
}

// laneAs returns the bits of a lane as a type.
func (e *emitter) laneAs(v ir.Value, i int, t llvm.Type) llvm.Value {
	scalar := v
	if e.f.Op(v) == ir.OpVec {
		scalar = e.f.Args(v)[i]
	}
	if bits, known := e.f.Const(scalar); known {
		return e.Const(t, bits)
	}
	return e.recast(e.lane(v, i), e.typeOf(e.f.Type(v)), t)
}

func (e *emitter) float(x float64) llvm.Value { return e.Const(llvm.Float, ir.EncodeFloat(x, 32)) }
func (e *emitter) byte(n uint32) llvm.Value   { return e.Const(llvm.I8, uint64(n)) }
func (e *emitter) bool(x bool) llvm.Value     { return e.Const(llvm.I1, uint64(pick.Bit[uint32](x))) }

// words computes with two i32s.
func (e *emitter) words(op llvm.BinaryOp, x, y llvm.Value) llvm.Value {
	return e.Binary(op, llvm.I32, x, y, false)
}

// plus adds a constant to an i32, which may be absent.
func (e *emitter) plus(x llvm.Value, n uint32) llvm.Value {
	switch {
	case x == 0:
		return e.Int(n)
	case n == 0:
		return x
	}
	return e.words(llvm.Add, x, e.Int(n))
}

// instruction writes one that is needed.
func (e *emitter) instruction(v ir.Value, in *ir.Inst) {
	switch value := &e.values[v]; {
	case in.Op == ir.OpSwizzle:
		e.defineLanes(v, func(i int) llvm.Value { return e.lane(in.Arg(0), ir.Swizzle(in.Imm).Lane(i)) })
	case in.Op.Is(ir.PerLane):
		value.ref = e.arithmetic(in, value)
	case in.Op <= ir.OpVec: // constants and vectors are taken apart by their users
	case memoryOps.Has(in.Op):
		e.accessMemory(v, in)
	case imageOps.Has(in.Op):
		e.accessImage(v, in)
	case waveOps.Has(in.Op):
		e.wave(v, in)
	default:
		e.stageOp(v, in)
	}
}

func (e *emitter) stageOp(v ir.Value, in *ir.Inst) {
	switch value := &e.values[v]; in.Op {
	case ir.OpLoadInput:
		value.ref = e.loadInput(in)
	case ir.OpStoreOutput:
		e.storeOutput(in)
	case ir.OpSystemValue:
		e.systemValue(v, ir.SystemValue(in.Imm))
	case ir.OpDdx, ir.OpDdy:
		if t := e.typeOf(in.Type); e.s.Stage == ir.Fragment || e.s.Stage == ir.Compute {
			e.needQuads()
			value.ref = e.call(opDerivCoarseX+opcode(in.Op-ir.OpDdx)+2*opcode(in.Imm), t, e.operand(in.Arg(0)))
		} else {
			value.ref = e.Const(t, 0)
		}
	case ir.OpDiscard, ir.OpDemote:
		e.discard(v, in)
	case ir.OpIsHelper:
		value.ref = e.isHelper()
	case ir.OpLoadTarget:
		e.loadTarget(v)
	case ir.OpEmitVertex:
		e.completeOutputs()
		e.call(opEmitStream, llvm.Void, e.byte(uint32(in.Imm)))
	case ir.OpEndPrimitive:
		e.call(opCutStream, llvm.Void, e.byte(uint32(in.Imm)))
	case ir.OpBarrier:
		e.barrier(in.Imm.Barrier())
	default:
		lacks("the operation " + in.Op.String())
	}
}

// needQuads notes a derivative, which only later shader models have in compute shaders.
func (e *emitter) needQuads() {
	if e.s.Stage == ir.Compute {
		e.minor = max(e.minor, 6)
	}
}
