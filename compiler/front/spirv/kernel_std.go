package spirv

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// openCLInstruction does an instruction of OpenCL.std.
func (t *translator) openCLInstruction() value {
	t.take()
	inst := opencl.Instruction(t.take())
	if f := opencl.Lookup(inst); f != nil {
		return t.give(t.openCLFunction(f))
	}
	switch inst {
	case opencl.Vloadn, opencl.VloadHalf, opencl.VloadHalfn, opencl.VloadaHalfn:
		t.require(t.result.isNumeric(), "has the wrong result type")
		p, stored := t.vectorAt(0, t.result.leaf, inst != opencl.Vloadn, inst == opencl.VloadaHalfn)
		return t.give(t.resize(t.cl.Read(stored, p), t.result.leaf))
	case opencl.Shuffle:
		return t.give(t.cl.Shuffle(t.argIn(1, ints), t.shuffled(0)))
	case opencl.Shuffle2:
		x := t.shuffled(0)
		return t.give(t.cl.Shuffle(t.argIn(2, ints), x, t.argOf(1, t.Type(x))))
	case opencl.Printf:
		return t.give(t.printf())
	case opencl.Prefetch:
	case opencl.Vstoren, opencl.VstoreHalf, opencl.VstoreHalfn, opencl.VstoreaHalfn:
		t.vstore(inst, stdlib.ToEven)
	case opencl.VstoreHalfR, opencl.VstoreHalfnR, opencl.VstoreaHalfnR:
		t.vstore(inst, t.rounding(t.word(3)))
	default:
		t.fail("names no extended instruction")
	}
	t.require(t.result.op == spv.OpTypeVoid, "has the wrong result type")
	return t.valueOf(t.result)
}

func (t *translator) openCLFunction(f *opencl.Function) ir.Value {
	var operands [3]ir.Value
	var out opencl.Pointer
	n, hasPointer := f.Operands()
	types := append(make([]ir.Type, 0, 5), t.result.leaf)
	for i := range n {
		operands[i] = t.arg(i)
		types = append(types, t.Type(operands[i]))
	}
	if f.Spreads() {
		// Translators leave the scalars in such calls as clamp(v, 0.0f, 1.0f) and ldexp(v, 2).
		for i := range n {
			if types[i+1].Lanes() == 1 && t.result.isNumeric() {
				operands[i] = t.Splat(operands[i], t.result.leaf.Lanes())
				types[i+1] = t.Type(operands[i])
			}
		}
	}
	if hasPointer {
		var y *typ
		out, y = t.address(n)
		types = append(types, y.leaf)
	}
	if !f.Accepts(types) {
		t.fail("is given types that %v does not have", f)
	}
	result, second := t.cl.Apply(f, operands[:n]...)
	if hasPointer {
		t.cl.Write(out, second)
	}
	return result
}

// vectorAt reads an offset and a pointer from operand i on. It returns where a vector of some type is, and its type there.
func (t *translator) vectorAt(i int, vector ir.Type, halves, aligned bool) (opencl.Pointer, ir.Type) {
	p, y := t.address(i + 1)
	stored := y.leaf.WithLanes(vector.Lanes())
	t.require(!halves && vector == stored && !vector.IsBool() || halves && y.leaf == ir.F16 && vector.IsFloat(), "has a pointer to the wrong type")
	stride := uint32(stored.Bytes() * stored.Lanes())
	if aligned {
		stride = opencl.SizeOf(stored)
		p.Align = stride
	}
	return t.cl.Element(p, t.integer(i), stride), stored
}

func (t *translator) vstore(inst opencl.Instruction, mode stdlib.Rounding) {
	x := t.arg(0)
	p, stored := t.vectorAt(1, t.Type(x), inst != opencl.Vstoren, inst >= opencl.VstoreaHalfn)
	if inst != opencl.Vstoren {
		x = t.Narrow(x, stored, mode)
	}
	t.cl.Write(p, x)
}

func (t *translator) shuffled(i int) ir.Value {
	x := t.arg(i)
	t.require(bits.OnesCount(uint(t.Type(x).Lanes())) == 1, "needs a vector of 2, 4, 8 or 16")
	return x
}

func (t *translator) printf() ir.Value {
	format, _ := t.address(0)
	items := []ir.Value{format.Address}
	for i := 1; i < len(t.args); i++ {
		v := t.operand(i)
		t.require(v.t.isNumeric() && !v.t.leaf.IsBool() || v.t.op == spv.OpTypePointer && v.form == rawPointer, "can print only numbers and pointers")
		items = append(items, t.leaves[v.first])
	}
	return t.cl.Printf(items)
}
