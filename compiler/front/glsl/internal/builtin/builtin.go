// Package builtin is the table of GLSL's built-in functions, variables and constants. An entry
// says where the language has the built-in, what its type is, and how it becomes IR.
//
// A function's entry is generic. Its overloads are spelled out the first time a shader calls it.
package builtin

import (
	"slices"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Function is all the overloads of one name.
type Function struct {
	Name     string
	families []family
	// The overloads on small types are made apart, since few sources have those.
	once, onceSmall      sync.Once
	overloads, withSmall []Overload
}

// A family appends related overloads to a list.
type family interface{ instantiate([]Overload) []Overload }

// A smallFamily has more of them, on numbers of fewer than 32 bits.
type smallFamily interface{ instantiateSmall([]Overload) []Overload }

// Overloads returns every overload that any dialect has, with or without those on small types.
func (f *Function) Overloads(small bool) []Overload {
	f.once.Do(func() {
		for _, family := range f.families {
			f.overloads = family.instantiate(f.overloads)
		}
	})
	if !small {
		return f.overloads
	}
	f.onceSmall.Do(func() {
		f.withSmall = slices.Clip(f.overloads)
		for _, family := range f.families {
			if family, ok := family.(smallFamily); ok {
				f.withSmall = family.instantiateSmall(f.withSmall)
			}
		}
	})
	return f.withSmall
}

// A Class says what a function does besides computing its result.
type Class uint8

// The classes. Those from Effect on change something.
const (
	Foldable     Class = iota // it is constant if its arguments are
	Reads                     // it depends on a resource, or on other invocations
	Interpolant               // its first argument is an input, passed as a pointer
	Effect                    // it writes an image, emits a vertex or orders memory
	Counter                   // its first argument is an atomic counter, passed as a pointer
	Atomic                    // its first argument is in shared or buffer memory, passed as a pointer
	AtomicRead                // the same, but it is not written
	Synchronizes              // it must stand directly in main
)

// TakesPointer reports whether the first argument is passed as a pointer.
func (c Class) TakesPointer() bool {
	return c == Interpolant || c == Counter || c == Atomic || c == AtomicRead
}

// An Overload is one signature of a function.
type Overload struct {
	Params []*types.Type
	Result *types.Type
	traits
	Outs  uint8 // a bit for each out parameter
	Build Emitter
}

// traits are what the overloads of a family share.
type traits struct {
	Need      lang.Need
	Class     Class
	Constants uint8      // a bit for each argument that must be constant
	Selectors uint8      // a bit for each that must be a constant from 0 to 3
	Orders    uint8      // how many of the last arguments are constant scopes and semantics, which go to Call.Orders
	Forbidden types.Qual // what an image argument must not be
}

// An Emitter builds a call, and returns its result unless that is void or a matrix.
type Emitter func(c *Call) ir.Value

// A Call is a use of a built-in that is being turned into IR.
type Call struct {
	stdlib.Builder
	*Overload
	Layout *types.Layout // of the variable being read
	Vulkan bool          // whether its source is for Vulkan
	// Args holds the arguments, with an array's elements as columns. Out arguments are left here.
	Args   [5]stdlib.Matrix
	Orders [5]uint32
	Image  ir.ImageType // of the first argument
	Matrix stdlib.Matrix
}

func (c *Call) arg(i int) ir.Value { return c.Args[i][0] }

// kind returns the kind of the first argument.
func (c *Call) kind() types.Kind { return c.Params[0].Kind }

// ValueType returns the IR type of a scalar, a vector, a column of a matrix, or an opaque value.
func ValueType(t *types.Type) ir.Type {
	if !t.Kind.IsBasic() {
		switch t.Kind {
		case types.Void:
			return ir.Void
		case types.Reference:
			return ir.I64
		}
		return ir.I32
	}
	return scalarTypes[t.Kind].WithLanes(int(t.Rows))
}

var scalarTypes = [...]ir.Type{
	types.Bool: ir.Bool, types.Int: ir.I32, types.Uint: ir.I32, types.Int64: ir.I64, types.Uint64: ir.I64,
	types.Int8: ir.I8, types.Uint8: ir.I8, types.Int16: ir.I16, types.Uint16: ir.I16, types.Half: ir.F16, types.Float: ir.F32, types.Double: ir.F64,
}

// Ops holds the form of an operation for floats, for signed integers, and for the other kinds.
type Ops struct{ Float, Signed, Unsigned ir.Op }

// For returns the op for components of kind k.
func (o Ops) For(k types.Kind) ir.Op {
	switch {
	case k.IsFloat():
		return o.Float
	case k.IsSigned():
		return o.Signed
	}
	return o.Unsigned
}

// The comparisons, which operators and functions share.
var (
	Equal        = Ops{ir.OpFEq, ir.OpIEq, ir.OpIEq}
	NotEqual     = Ops{ir.OpFNe, ir.OpINe, ir.OpINe}
	Less         = Ops{ir.OpFLt, ir.OpILt, ir.OpULt}
	GreaterEqual = Ops{ir.OpFGe, ir.OpIGe, ir.OpUGe}
)

// A table collects the functions.
type table struct {
	list   []*Function
	byName map[string]*Function
}

func (t *table) add(name string, f family) {
	if t.byName[name] == nil {
		t.byName[name] = &Function{Name: name}
		t.list = append(t.list, t.byName[name])
	}
	t.byName[name].families = append(t.byName[name].families, f)
}

// Functions returns the built-in functions.
var Functions = sync.OnceValue(func() []*Function {
	t := &table{byName: make(map[string]*Function, 512)}
	t.trigonometry()
	t.common()
	t.geometry()
	t.matrices()
	t.relations()
	t.integers()
	t.intelIntegers()
	t.packing()
	t.textures()
	t.legacyTextures()
	t.textureQueries()
	t.samplerless()
	t.images()
	t.atomics()
	t.fragments()
	t.synchronization()
	t.subgroups()
	t.explicitTypes()
	t.scopes()
	return t.list
})

// A pattern is a type in a generic signature. A zero kind or length stands for that of the overload.
type pattern struct {
	kind types.Kind
	rows uint8
	out  bool
	void bool
}

var (
	gen, scalar            = pattern{}, pattern{rows: 1}
	genB, genI, genU, genF = pattern{kind: types.Bool}, pattern{kind: types.Int}, pattern{kind: types.Uint}, pattern{kind: types.Float}
	boolean, integer       = vec(types.Bool, 1), vec(types.Int, 1)
	unsigned, void         = vec(types.Uint, 1), pattern{void: true}
)

func vec(k types.Kind, n uint8) pattern { return pattern{kind: k, rows: n} }

func out(p pattern) pattern { p.out = true; return p }

func (p pattern) with(k types.Kind, n uint8) *types.Type {
	if p.void {
		return types.Scalar(types.Void)
	}
	if p.kind != 0 {
		k = p.kind
	}
	if p.rows != 0 {
		n = p.rows
	}
	if k == types.AtomicUint {
		return types.AtomicCounter
	}
	return types.Vector(k, int(n))
}

// A group defines functions that have an overload for each of some kinds and vector lengths.
type group struct {
	table             *table
	kinds             types.Kinds
	shortest, longest uint8
	intNeed           lang.Feature
	traits
}

const (
	bools    types.Kinds = 1 << types.Bool
	floats   types.Kinds = 1 << types.Float
	doubles  types.Kinds = 1 << types.Double
	halves   types.Kinds = 1 << types.Half
	reals                = halves | floats | doubles
	int32s   types.Kinds = 1<<types.Int | 1<<types.Uint
	int64s   types.Kinds = 1<<types.Int64 | 1<<types.Uint64
	numerics             = reals | types.Integers
)

// over starts a group with overloads for scalars and vectors of the kinds.
func (t *table) over(kinds types.Kinds, need ...lang.Feature) group {
	return group{table: t, kinds: kinds, shortest: 1, longest: 4, intNeed: lang.Integers, traits: traits{Need: lang.Need{}.And(need...)}}
}

// plain starts a group of functions that are not generic.
func (t *table) plain(class Class, need ...lang.Feature) group {
	return t.over(floats, need...).lengths(1, 1).class(class)
}

func (g group) lengths(shortest, longest uint8) group {
	g.shortest, g.longest = shortest, longest
	return g
}

// intsFrom sets what the int overloads need, for those that are older than the type uint.
func (g group) intsFrom(f lang.Feature) group { g.intNeed = f; return g }

func (g group) class(c Class) group { g.Class = c; return g }

func (g group) constants(mask uint8) group { g.Constants = mask; return g }

// def defines a function by its result and its parameters.
func (g group) def(name string, emit Emitter, result pattern, params ...pattern) {
	g.table.add(name, &generic{g, emit, result, params})
}

type generic struct {
	group
	emit   Emitter
	result pattern
	params []pattern
}

func (g *generic) instantiate(list []Overload) []Overload {
	// Floats come first, as they are the most asked for.
	return g.each(list, types.Float, types.Int, types.Uint, types.Bool, types.Double, types.Int64, types.Uint64)
}

func (g *generic) instantiateSmall(list []Overload) []Overload {
	return g.each(list, types.Half, types.Int8, types.Uint8, types.Int16, types.Uint16)
}

func (g *generic) each(list []Overload, kinds ...types.Kind) []Overload {
	for _, k := range kinds {
		for n := g.shortest; n <= g.longest && g.kinds>>k&1 != 0; n++ {
			o := Overload{Result: g.result.with(k, n), traits: g.traits, Build: g.emit}
			if k == types.Int {
				o.Need = o.Need.And(g.intNeed)
			} else {
				o.Need = o.Need.And(types.Needs[k])
			}
			for i, p := range g.params {
				if o.Params = append(o.Params, p.with(k, n)); p.out {
					o.Outs |= 1 << i
				}
			}
			list = append(list, o)
		}
	}
	return list
}

// These adapt ops and the library's functions to emitters.

func op1(op ir.Op) Emitter { return func(c *Call) ir.Value { return c.Unary(op, c.arg(0)) } }

func op2(ops Ops) Emitter {
	return func(c *Call) ir.Value { return c.Apply(ops.For(c.kind()), c.arg(0), c.arg(1)) }
}

func lib1(f func(stdlib.Builder, ir.Value) ir.Value) Emitter {
	return func(c *Call) ir.Value { return f(c.Builder, c.arg(0)) }
}

func lib2(f func(stdlib.Builder, ir.Value, ir.Value) ir.Value) Emitter {
	return func(c *Call) ir.Value { return f(c.Builder, c.arg(0), c.arg(1)) }
}

func lib3(f func(stdlib.Builder, ir.Value, ir.Value, ir.Value) ir.Value) Emitter {
	return func(c *Call) ir.Value { return f(c.Builder, c.arg(0), c.arg(1), c.arg(2)) }
}

// withOut returns a result, and leaves a value in the last argument.
func (c *Call) withOut(result, last ir.Value) ir.Value {
	c.Args[len(c.Params)-1][0] = last
	return result
}
