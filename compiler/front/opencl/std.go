package opencl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// SetName is the name under which a module imports OpenCL's extended instructions.
const SetName = "OpenCL.std"

// An Instruction is the number of one of those.
type Instruction uint32

// Fmod is the function that OpFRem is too.
const Fmod Instruction = 29

// The instructions that are no [Function].
const (
	Vloadn Instruction = 171 + iota
	Vstoren
	VloadHalf
	VloadHalfn
	VstoreHalf
	VstoreHalfR
	VstoreHalfn
	VstoreHalfnR
	VloadaHalfn
	VstoreaHalfn
	VstoreaHalfnR
	Shuffle
	Shuffle2
	Printf
	Prefetch
)

// A Function is an instruction that computes numbers from numbers. It is an op, or is built here, or is libclc's.
type Function struct {
	name string
	// shape has a letter for the result and one for each operand, which says how its type follows from
	// that of the first operand. A capital is a second result, which is stored through a pointer.
	//
	//	f, i  floats or integers of its size    v  floats of its size, in at most four lanes
	//	a     its own type                      s  one of its lanes
	//	n     i32s                              w  integers of twice its size
	shape string

	op      ir.Op
	build   func(Builder, args) ir.Value
	singles bool   // the op or the builder is accurate for f32s alone, and doubles are libclc's
	library string // libclc's name, if it is another
}

type args [3]ir.Value

// Lookup returns the function of an instruction, or nil.
func Lookup(i Instruction) *Function {
	if i < Instruction(len(functions)) && functions[i].name != "" {
		return &functions[i]
	}
	return nil
}

func (f *Function) String() string { return f.name }

// Operands returns how many numbers the function takes, and whether a pointer for its second result follows.
func (f *Function) Operands() (n int, pointer bool) {
	if last := f.shape[len(f.shape)-1]; last < 'a' {
		return len(f.shape) - 2, true
	}
	return len(f.shape) - 1, false
}

// Spreads reports whether a scalar operand may stand for a vector of its like.
func (f *Function) Spreads() bool { return f.shape[1] != 'v' }

// Accepts reports whether the function has the given types: those of its result, its operands and any second result.
func (f *Function) Accepts(types []ir.Type) bool {
	first := types[1]
	if first.IsBool() || strings.ContainsAny(f.shape, "fv") && first.Bits() == 8 || f.shape[0] == 'w' && first.Bits() == 64 ||
		f.shape[1] == 'v' && (first.Lanes() > 4 || f.shape == "vvv" && first.Lanes() < 3) {
		return false
	}
	for i, t := range types {
		if t != typeBy(f.shape[i], first) {
			return false
		}
	}
	return true
}

func typeBy(letter byte, first ir.Type) ir.Type {
	switch letter {
	case 'f', 'F', 'v':
		return first.WithClass(ir.ClassFloat)
	case 'i':
		return first.WithClass(ir.ClassInt)
	case 'n', 'N':
		return ir.I32.WithLanes(first.Lanes())
	case 's':
		return first.Scalar()
	case 'w':
		return first.WithBits(2 * first.Bits())
	}
	return first
}

// Apply builds a function on operands that it accepts, and returns its results.
func (b Builder) Apply(f *Function, operands ...ir.Value) (result, second ir.Value) {
	var a args
	n, t := copy(a[:], operands), b.Type(operands[0])
	switch isOwn := f.op != ir.OpNop || f.build != nil; {
	case t.Scalar() == ir.F16 && (!isOwn || f.singles):
		return b.throughSingles(f, a[:n])
	case !isOwn || f.singles && t.Bits() == 64:
		return b.callLibrary(f, a[:n])
	case f.build != nil:
		return f.build(b, a), ir.None
	}
	return b.Emit(f.op, t, 0, a[:n]...), ir.None
}

// throughSingles computes a function of halves in f32s, as libclc has few of those.
func (b Builder) throughSingles(f *Function, operands []ir.Value) (result, second ir.Value) {
	resized := func(x ir.Value, to ir.Type) ir.Value {
		if b.Type(x).IsFloat() {
			return b.Convert(ir.OpF2F, to, x)
		}
		return x
	}
	for i, x := range operands {
		operands[i] = resized(x, ir.F32)
	}
	result, second = b.Apply(f, operands...)
	if result = resized(result, ir.F16); f.name == "fract" {
		result = b.Select(b.Binary(ir.OpFEq, result, b.Like(result, 1)), b.Like(result, 1-0x1p-11), result) // rounding must not reach 1
	}
	return result, resized(second, ir.F16)
}

// callLibrary calls libclc's function for each lane, or once for those that take vectors whole.
func (b Builder) callLibrary(f *Function, operands []ir.Value) (result, second ir.Value) {
	t, lanes := b.Type(operands[0]), 1
	if f.shape[1] != 'v' {
		t, lanes = t.Scalar(), t.Lanes()
	}
	name := cmp.Or(f.library, f.name)
	mangled := fmt.Appendf(nil, "_Z%d%s", len(name), name)
	var params []ir.Param
	var out Pointer
	for i, letter := range []byte(f.shape[1:]) {
		operand := typeBy(letter, t)
		if letter < 'a' {
			out = b.Allocate("", ir.Private, SizeOf(operand), SizeOf(operand))
			mangled, params = appendMangled(append(mangled, 'P'), operand), append(params, ir.Param{Type: ir.I64})
			continue
		}
		if params = append(params, ir.Param{Type: operand}); i > 0 && operand.Lanes() > 1 {
			mangled = append(mangled, "S_"...) // the vector type that came before
		} else {
			mangled = appendMangled(mangled, operand)
		}
	}
	callee := b.Import(string(mangled), typeBy(f.shape[0], t), params)
	var results, seconds [ir.MaxLanes]ir.Value
	for lane := range lanes {
		list := append(slices.Clone(operands), out.Address)[:len(params)]
		for i := 0; i < len(operands) && f.shape[1] != 'v'; i++ {
			list[i] = b.Extract(list[i], lane)
		}
		if results[lane] = b.Call(callee, list...); out.Address != ir.None {
			seconds[lane] = b.Read(typeBy(f.shape[len(f.shape)-1], t), out)
		}
	}
	if out.Address != ir.None {
		second = b.Vec(seconds[:lanes]...)
	}
	return b.Vec(results[:lanes]...), second
}

// appendMangled spells a float or an i32 type as the Itanium C++ ABI does.
func appendMangled(name []byte, t ir.Type) []byte {
	if t.Lanes() > 1 {
		name = fmt.Appendf(name, "Dv%d_", t.Lanes())
	}
	return append(name, pick.If(t.IsInt(), byte('i'), pick.If(t.Bits() == 64, byte('d'), 'f')))
}

// Import returns the shader's declaration of a library's function, which it adds if need be.
func (b Builder) Import(name string, result ir.Type, params []ir.Param) ir.FuncID {
	for id, f := range b.Shader.Funcs {
		if f.Imported && f.Name == name && f.Result == result && slices.Equal(f.Params, params) {
			return ir.FuncID(id)
		}
	}
	id, f := b.Shader.NewFunc(name)
	f.Params, f.Result = append(f.Params, params...), result
	f.Import()
	return id
}
