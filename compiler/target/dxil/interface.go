package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

func typeOfComponent(c container.Component) llvm.Type {
	if c == container.Int || c == container.Uint {
		return llvm.I32
	}
	return llvm.Float
}

// A cell is one component of a signature, as operations name it.
type cell struct {
	*Varying
	id, row, column llvm.Value
	t               llvm.Type
}

// cellAt returns a cell whose row may have an index added, and notes that it is used.
func (e *emitter) cellAt(s signature, id int, row, column uint32, index ir.Value) cell {
	v := &s[id]
	var dynamic llvm.Value
	if v.Used |= 1 << column; index != ir.None && v.Rows > 1 {
		if n, known := e.f.Const(index); known {
			row = min(row+uint32(n), uint32(v.Rows-1))
		} else {
			v.Indexed, dynamic = v.Indexed|1<<column, e.operand(index)
		}
	}
	return cell{v, e.Int(uint32(id)), e.plus(dynamic, row), e.byte(column), typeOfComponent(v.Type)}
}

func (e *emitter) loadInput(in *ir.Inst) llvm.Value {
	io, s := in.Imm.IO(), e.pipeline.inputs
	if io.Slot.IsPerPatch() {
		s = e.pipeline.perPatch
	}
	id, row, column := s.find(io.Slot, io.Component)
	if id < 0 {
		return e.Const(e.typeOf(in.Type), 0)
	}
	c := e.cellAt(s, id, row, column, in.Arg(0))
	return e.recast(e.readCell(c, in), c.t, e.typeOf(in.Type))
}

// samplings holds where each interpolation evaluates an input.
var samplings = [...]ir.Sampling{
	container.LinearCentroid: ir.AtCentroid, container.NoPerspectiveCentroid: ir.AtCentroid,
	container.LinearSample: ir.AtOwnSample, container.NoPerspectiveSample: ir.AtOwnSample,
}

func (e *emitter) readCell(c cell, in *ir.Inst) llvm.Value {
	switch io := in.Imm.IO(); {
	case io.Slot.IsPerPatch():
		return e.call(opLoadPatchConstant, c.t, c.id, c.row, c.column)
	case in.Arg(1) != ir.None:
		return e.call(opLoadInput, c.t, c.id, c.row, c.column, e.vertex(in.Arg(1)))
	case c.Interpolation <= container.Constant || io.Sampling == samplings[c.Interpolation]:
		return e.call(opLoadInput, c.t, c.id, c.row, c.column, e.Undef(llvm.I32))
	case io.Sampling == ir.AtCentroid:
		return e.call(opEvalCentroid, c.t, c.id, c.row, c.column)
	case io.Sampling == ir.AtOwnSample:
		return e.call(opEvalSampleIndex, c.t, c.id, c.row, c.column, e.call(opSampleIndex, llvm.I32))
	case io.Sampling == ir.AtSample:
		return e.call(opEvalSampleIndex, c.t, c.id, c.row, c.column, e.operand(in.Arg(2)))
	}
	return e.call(opEvalSnapped, c.t, c.id, c.row, c.column, e.sixteenths(in.Arg(2), 0), e.sixteenths(in.Arg(2), 1))
}

// vertex returns the index of an input vertex. The validator refuses one that is known to be too large.
func (e *emitter) vertex(index ir.Value) llvm.Value {
	count := e.pipeline.InputPoints
	if e.s.Stage == ir.Geometry {
		count = uint32(e.s.InputPrimitive.Vertices())
	}
	if n, known := e.f.Const(index); known && n >= uint64(count) {
		return e.Int(0)
	}
	return e.operand(index)
}

// sixteenths returns a lane of an offset from the pixel's centre on Direct3D's grid, which runs from -8 to 7.
func (e *emitter) sixteenths(offset ir.Value, lane int) llvm.Value {
	steps := e.recall(memoKey{op: opEvalSnapped, a: uint32(offset), b: uint32(lane)})
	if *steps == 0 {
		x := e.resizeFloat(e.lane(offset, lane), e.f.Type(offset).Scalar(), ir.F32)
		x = e.call(opRoundDown, llvm.Float, e.Binary(llvm.Mul, llvm.Float, x, e.float(16), true))
		*steps = e.call(opIMin, llvm.I32, e.Cast(llvm.FPToSI, llvm.I32, x), e.Int(7))
	}
	return *steps
}

// outputSignature returns the one that the function stores to, and the operation that does so.
func (e *emitter) outputSignature() (signature, opcode) {
	if e.f == e.s.patchFunc {
		return e.pipeline.perPatch, opStorePatchConstant
	}
	return e.pipeline.outputs, opStoreOutput
}

// storeOutput drops what no fixed stage has a use for, such as the fourth level of a triangle.
func (e *emitter) storeOutput(in *ir.Inst) {
	s, op := e.outputSignature()
	if id, row, column := s.find(in.Imm.IO().Slot, in.Imm.IO().Component); id >= 0 {
		c := e.cellAt(s, id, row, column, in.Arg(0))
		e.call(op, c.t, c.id, c.row, c.column, e.laneAs(in.Arg(2), 0, c.t))
	}
}

// completeOutputs stores 0 in whatever a fixed stage reads and the shader never writes, as the validator demands.
func (e *emitter) completeOutputs() {
	s, op := e.outputSignature()
	for id := range s {
		v := &s[id]
		if v.Semantic == container.Arbitrary || v.Semantic == container.Target {
			continue
		}
		for i := range uint32(v.Rows * v.Columns) {
			if word := uint32(v.Component) + i; e.s.outputs[v.Slot+ir.Slot(word/4)].columns>>(word%4)&1 == 0 {
				c := e.cellAt(s, id, i/uint32(v.Columns), i%uint32(v.Columns), ir.None)
				e.call(op, c.t, c.id, c.row, c.column, e.Const(c.t, 0))
			}
		}
	}
}

func (e *emitter) loadSemantic(semantic container.Semantic, column int) llvm.Value {
	c := e.cellAt(e.pipeline.inputs, e.pipeline.inputs.withSemantic(semantic), 0, uint32(column), ir.None)
	return e.call(opLoadInput, c.t, c.id, c.row, c.column, e.Undef(llvm.I32))
}

func (e *emitter) systemValue(v ir.Value, value ir.SystemValue) {
	e.defineLanes(v, func(lane int) llvm.Value { return e.systemLane(value, lane) })
}

func (e *emitter) systemLane(value ir.SystemValue, lane int) llvm.Value {
	d := &e.pipeline
	if offset, supplied := SystemValueOffset(value); supplied {
		t, at := e.typeOf(value.Type()), offset+4*uint32(lane)
		return e.Extract(t, e.constantRow(e.systemValues(), t, 0, at/rowBytes), int(at%rowBytes/4))
	}
	switch value {
	case ir.SysVertexID:
		return e.words(llvm.Add, e.loadSemantic(container.VertexID, 0), e.systemLane(ir.SysFirstVertex, 0))
	case ir.SysInstanceID:
		return e.loadSemantic(container.InstanceID, 0)
	case ir.SysPrimitiveID:
		return e.call(opPrimitiveID, llvm.I32)
	case ir.SysInvocationID:
		if e.s.Stage == ir.Geometry {
			return e.call(opGSInstanceID, llvm.I32)
		}
		return e.call(opControlPointID, llvm.I32)
	case ir.SysPatchVertices:
		return e.Int(d.InputPoints)
	case ir.SysTessCoord:
		if lane == 2 && d.Domain != container.Triangles {
			return e.float(0)
		}
		return e.call(opDomainLocation, llvm.Float, e.byte(uint32(lane)))
	case ir.SysFragCoord:
		if lane < 3 {
			return e.loadSemantic(container.Position, lane)
		}
		return e.Binary(llvm.SDiv, llvm.Float, e.float(1), e.loadSemantic(container.Position, lane), true)
	case ir.SysFrontFacing:
		return e.Compare(llvm.Ne, e.loadSemantic(container.IsFrontFace, 0), e.Int(0))
	case ir.SysSampleID:
		return e.call(opSampleIndex, llvm.I32)
	case ir.SysSamplePosition:
		fromCenter := e.Extract(llvm.Float, e.call(opSamplePosition, llvm.Void, e.call(opSampleIndex, llvm.I32)), lane)
		return e.Binary(llvm.Add, llvm.Float, fromCenter, e.float(0.5), true)
	case ir.SysSampleMaskIn:
		if !e.s.isPerSample() {
			return e.call(opCoverage, llvm.I32)
		}
		return e.words(llvm.And, e.call(opCoverage, llvm.I32), e.words(llvm.Shl, e.Int(1), e.call(opSampleIndex, llvm.I32)))
	}
	return e.workgroupLane(value, lane)
}

func (e *emitter) workgroupLane(value ir.SystemValue, lane int) llvm.Value {
	switch threads := e.pipeline.Threads; value {
	case ir.SysLocalID:
		return e.call(opThreadIDInGroup, llvm.I32, e.Int(uint32(lane)))
	case ir.SysLocalIndex:
		return e.call(opFlattenedThreadID, llvm.I32)
	case ir.SysWorkgroupID:
		return e.call(opGroupID, llvm.I32, e.Int(uint32(lane)))
	case ir.SysWorkgroupSize:
		return e.Int(threads[lane])
	case ir.SysSubgroupSize:
		return e.call(opWaveLaneCount, llvm.Void)
	case ir.SysSubgroupInvocation:
		return e.call(opWaveLaneIndex, llvm.Void)
	case ir.SysSubgroupID:
		return e.words(llvm.UDiv, e.call(opFlattenedThreadID, llvm.I32), e.call(opWaveLaneCount, llvm.Void))
	case ir.SysNumSubgroups:
		size := e.call(opWaveLaneCount, llvm.Void)
		return e.words(llvm.UDiv, e.plus(size, threads[0]*threads[1]*threads[2]-1), size)
	}
	lacks("the system value " + value.String())
	return 0
}

// isHelper needs no later shader model unless an invocation can become one.
func (e *emitter) isHelper() llvm.Value {
	if e.f.Has(ir.OpDemote) || e.f.Has(ir.OpDiscard) {
		return e.call(opIsHelperLane, llvm.I1)
	}
	return e.Compare(llvm.Eq, e.systemLane(ir.SysSampleMaskIn, 0), e.Int(0))
}
