package tgsi

import "github.com/shaderdb/shaderdb/compiler/ir"

// register returns the register that an operand names, or where its index is indirect, starts from.
func (t *translator) register(o *operand) *register {
	i := max(o.chooser().constant, 0)
	if i >= len(t.files[o.file]) || t.files[o.file][i].at == 0 || o.file == views {
		t.failAt(o.at, "%s[%d] is not declared", fileNames[o.file], i)
	}
	return &t.files[o.file][i]
}

// index builds an index, counted from a given one.
func (t *translator) index(o *operand, i *index, from int) ir.Value {
	constant := t.b.Int(i.constant - from)
	if !i.indirect {
		return constant
	}
	address := operand{at: o.at, file: i.file, index: index{constant: i.register}}
	return t.b.Binary(ir.OpIAdd, t.b.Bitcast(ir.ClassInt, t.loadLane(&address, i.lane)), constant)
}

// pointer returns the variable of an operand, or its element; for an array of scalars, the array.
func (t *translator) pointer(o *operand) ir.Value {
	r := t.register(o)
	p := t.b.Var(r.variable)
	if r.perVertex != o.hasDimension && o.chooser() == &o.index {
		t.failAt(o.at, "the operand has the wrong number of indices")
	}
	if r.perVertex {
		p = t.b.Index(p, t.index(o, &o.dimension, 0))
	}
	if r.run.count > 1 && t.semanticOf(o.file, r).elements == 0 {
		p = t.b.Index(p, t.index(o, o.chooser(), r.run.first))
	}
	return p
}

// scalarPointer returns the place of a lane of a register that is not a vector, or None if it has no such lane.
func (t *translator) scalarPointer(o *operand, s semantic, lane int) ir.Value {
	switch {
	case s.elements == 0 && lane == s.lane:
		return t.pointer(o)
	case lane >= s.elements:
		return ir.None
	}
	first := t.b.Binary(ir.OpIMul, t.index(o, &o.index, t.register(o).run.first), t.b.Int(4))
	return t.b.Index(t.pointer(o), t.b.Binary(ir.OpIAdd, first, t.b.Int(lane)))
}

// loadLane returns a lane of a register, before any swizzle, as an f32.
func (t *translator) loadLane(o *operand, lane int) ir.Value {
	b, r := t.b, t.register(o)
	switch {
	case o.file == immediates && !o.index.indirect:
		return b.Const(ir.F32, uint64(r.lanes[lane]))
	case o.file == systemValues || t.isSystemInput(o.file, r):
		return t.systemValue(o, r.semantic, lane)
	case o.file == constants:
		return b.Extract(b.Load(vec4.Value, b.Index(b.Member(t.pointer(o), 0), t.index(o, &o.index, 0))), lane)
	case o.file < inputs:
		t.failAt(o.at, "a resource cannot be read as a value")
	}
	s := t.semanticOf(o.file, r)
	if s.scalar == ir.Void {
		return b.Extract(b.Load(vec4.Value, t.pointer(o)), lane)
	}
	if p := t.scalarPointer(o, s, lane); p != ir.None {
		return b.Bitcast(ir.ClassFloat, b.Load(s.scalar, p))
	}
	return b.Float(ir.F32, 0)
}

// source returns a lane of an operand as a type. A 64-bit value is that lane and the next.
func (t *translator) source(o *operand, lane int, as ir.Type) ir.Value {
	b := t.b
	x := t.loadLane(o, int(o.swizzle[lane]))
	if as.Bits() == 64 {
		high := t.loadLane(o, int(o.swizzle[lane+1]))
		x = b.Emit(ir.OpPack, ir.I64, 0, b.Bitcast(ir.ClassInt, x), b.Bitcast(ir.ClassInt, high))
	}
	absolute, negate := ir.OpIAbs, ir.OpINeg
	if as.IsFloat() {
		absolute, negate = ir.OpFAbs, ir.OpFNeg
	}
	if x = b.Bitcast(as.Class(), x); o.absolute {
		x = b.Unary(absolute, x)
	}
	if o.negate {
		x = b.Unary(negate, x)
	}
	return x
}

// vector returns n lanes of an operand, from a given one on.
func (t *translator) vector(o *operand, first, n int, as ir.Type) ir.Value {
	return t.b.Map(n, func(i int) ir.Value { return t.source(o, first+i, as) })
}

// write stores the lanes that an instruction's destination names. All are computed before any is stored.
func (t *translator) write(in *instruction, lane func(i int) ir.Value) {
	b, o := t.b, &in.operands[0]
	var lanes [4]ir.Value
	for i := range lanes {
		if lanes[i] = b.Undef(ir.F32); o.mask>>i&1 != 0 {
			lanes[i] = b.Bitcast(ir.ClassFloat, t.saturated(in, lane(i)))
		}
	}
	if o.file != outputs && o.file != temporaries && o.file != addresses {
		t.failAt(o.at, "%s cannot be written", fileNames[o.file])
	}
	s := t.semanticOf(o.file, t.register(o))
	if s.scalar == ir.Void {
		b.StoreLanes(t.pointer(o), b.Vec(lanes[:]...), uint(o.mask))
		return
	}
	for i, x := range lanes {
		if p := t.scalarPointer(o, s, i); p != ir.None && o.mask>>i&1 != 0 {
			b.Store(p, b.Bitcast(s.scalar.Class(), x))
		}
	}
}

func (t *translator) saturated(in *instruction, x ir.Value) ir.Value {
	if in.saturate && t.b.Type(x).IsFloat() {
		return t.b.Unary(ir.OpFSat, x)
	}
	return x
}

// writeVector stores the lanes of a value. A scalar goes to every lane, and lanes past a vector's end are 0.
func (t *translator) writeVector(in *instruction, v ir.Value) {
	t.write(in, func(i int) ir.Value {
		if n := t.b.Type(v).Lanes(); n > 1 && i >= n {
			return t.b.Int(0)
		}
		return t.b.Extract(v, i)
	})
}

// mask returns a boolean as TGSI's integers have it: all ones or zero.
func (t *translator) mask(x ir.Value) ir.Value { return t.b.Select(x, t.b.Int(-1), t.b.Int(0)) }

var systemValueNames = map[string]ir.SystemValue{
	"VERTEXID": ir.SysVertexID, "INSTANCEID": ir.SysInstanceID, "BASEVERTEX": ir.SysBaseVertex, "BASEINSTANCE": ir.SysBaseInstance,
	"DRAWID": ir.SysDrawID, "PRIM_ID": ir.SysPrimitiveID, "INVOCATIONID": ir.SysInvocationID, "VERTICESIN": ir.SysPatchVertices,
	"TESSCOORD": ir.SysTessCoord, "SAMPLEID": ir.SysSampleID, "SAMPLEPOS": ir.SysSamplePosition, "SAMPLEMASK": ir.SysSampleMaskIn,
	"THREAD_ID": ir.SysLocalID, "BLOCK_ID": ir.SysWorkgroupID, "GRID_SIZE": ir.SysNumWorkgroups, "BLOCK_SIZE": ir.SysWorkgroupSize,
	"SUBGROUP_SIZE": ir.SysSubgroupSize, "SUBGROUP_INVOCATION": ir.SysSubgroupInvocation,
}

func (t *translator) systemValue(o *operand, name string, lane int) ir.Value {
	b := t.b
	var v ir.Value
	switch name {
	case "POSITION": // Gallium's own origin is the first row, which it calls the upper left.
		v = b.FragCoord(t.lowerLeft, t.integerCenters)
	case "FACE":
		if v = b.SystemValue(ir.SysFrontFacing); o.file == inputs {
			v = b.Select(v, b.Float(ir.F32, 1), b.Float(ir.F32, -1))
		}
	case "HELPER_INVOCATION":
		v = b.Emit(ir.OpIsHelper, ir.Bool, 0)
	case "VERTEXID_NOBASE":
		v = b.ISub(b.SystemValue(ir.SysVertexID), b.SystemValue(ir.SysFirstVertex))
	case "TESSOUTER", "TESSINNER":
		return t.tessLevel(t.register(o), semantics[name], lane)
	default:
		value, ok := systemValueNames[name]
		if !ok {
			panic(&ir.UnsupportedError{Feature: "the TGSI system value " + name})
		}
		t.shader.PerSample = t.shader.PerSample || value == ir.SysSampleID || value == ir.SysSamplePosition
		v = b.SystemValue(value)
	}
	if b.Type(v).IsBool() {
		v = t.mask(v)
	}
	if n := b.Type(v).Lanes(); n > 1 && lane >= n {
		return b.Float(ir.F32, 0)
	}
	return b.Bitcast(ir.ClassFloat, b.Extract(v, lane))
}

// tessLevel reads a level, which is a system value here but an input in the IR.
func (t *translator) tessLevel(r *register, s semantic, lane int) ir.Value {
	if r.run.count == 0 {
		levels := ir.ArrayOf(ir.VectorOf(ir.F32, false), uint32(s.elements), 0)
		r.run.count, r.variable = 1, t.shader.NewVar(ir.Variable{Name: r.semantic, Type: levels, Mode: ir.Input, Slot: s.slot, Flags: ir.Compact})
	}
	return t.b.Load(ir.F32, t.b.Index(t.b.Var(r.variable), t.b.Int(min(lane, s.elements-1))))
}
