package builtin

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// query returns the overload of a function that asks about a sampler or an image.
func query(op ir.Op, need lang.Need, result *types.Type, params ...*types.Type) Overload {
	return Overload{Params: params, Result: result, traits: traits{Need: need, Class: Reads}, Build: func(c *Call) ir.Value {
		args := [ir.NumTexArgs]ir.Value{ir.TexTexture: c.arg(0)}
		switch {
		case op == ir.OpTexQueryLod:
			args[ir.TexSampler], args[ir.TexCoord] = c.sampler(), c.arg(1)
		case len(params) > 1:
			args[ir.TexLod] = c.arg(1)
		case op == ir.OpTexSize:
			args[ir.TexLod] = c.Int(0)
		}
		return c.tex(op, args)
	}}
}

func sizes(need lang.Feature) func(*types.Type, []Overload) []Overload {
	return func(t *types.Type, list []Overload) []Overload {
		n, params := places(t), []*types.Type{t}
		if t.Dim == types.Cube {
			n--
		}
		if t.Kind == types.Sampler && hasLevels(t) {
			params = append(params, types.Scalar(types.Int))
		}
		return append(list, query(ir.OpTexSize, lang.Need{need}, types.Vector(types.Int, n), params...))
	}
}

func sampleCounts(t *types.Type, list []Overload) []Overload {
	if t.Dim != types.Multisampled {
		return list
	}
	return append(list, query(ir.OpTexSamples, lang.Need{lang.QuerySamples}, types.Scalar(types.Int), t))
}

func levelCounts(t *types.Type, list []Overload) []Overload {
	if t.Dim > types.Cube {
		return list
	}
	return append(list, query(ir.OpTexLevels, lang.Need{lang.QueryLevels}, types.Scalar(types.Int), t))
}

func (t *table) textureQueries() {
	t.samplers("textureSize", sizes(lang.V130))
	t.samplers("textureSamples", sampleCounts)
	t.samplers("textureQueryLevels", levelCounts)
	for i, name := range [...]string{"textureQueryLod", "textureQueryLOD"} {
		t.samplers(name, func(s *types.Type, list []Overload) []Overload {
			for _, need := range []lang.Feature{lang.QueryLod, lang.QueryLodARB}[i:] {
				if s.Dim <= types.Cube {
					list = append(list, query(ir.OpTexQueryLod, lang.Need{need, lang.InFragment},
						types.Vector(types.Float, 2), s, types.Vector(types.Float, s.Dim.Coordinates())))
				}
			}
			return list
		})
	}
	// False means only that the samples may differ, so it is always a right answer.
	t.samplers("textureSamplesIdenticalEXT", func(s *types.Type, list []Overload) []Overload {
		if s.Dim != types.Multisampled {
			return list
		}
		return append(list, Overload{
			Params: []*types.Type{s, types.Vector(types.Int, places(s))}, Result: types.Scalar(types.Bool),
			traits: traits{Need: lang.Need{lang.SamplesIdentical}, Class: Reads}, Build: func(c *Call) ir.Value { return c.Bool(false) },
		})
	})
}

// An atomicOp is one operation, in its forms for each kind of data.
type atomicOp struct {
	name                    string
	float, signed, unsigned ir.AtomicOp
	floatNeed               lang.Feature
}

var atomicOps = [...]atomicOp{
	{"Add", ir.AtomicFAdd, ir.AtomicAdd, ir.AtomicAdd, lang.FloatAtomicAdd},
	{"Min", ir.AtomicFMin, ir.AtomicIMin, ir.AtomicUMin, lang.FloatAtomicMinMax},
	{"Max", ir.AtomicFMax, ir.AtomicIMax, ir.AtomicUMax, lang.FloatAtomicMinMax},
	{"And", 0, ir.AtomicAnd, ir.AtomicAnd, lang.Never},
	{"Or", 0, ir.AtomicOr, ir.AtomicOr, lang.Never},
	{"Xor", 0, ir.AtomicXor, ir.AtomicXor, lang.Never},
	{"Exchange", ir.AtomicSwap, ir.AtomicSwap, ir.AtomicSwap, lang.FloatAtomicExchange},
	{"CompSwap", ir.AtomicFCompareSwap, ir.AtomicCompareSwap, ir.AtomicCompareSwap, lang.FloatAtomicMinMax},
}

func (a *atomicOp) operands() int {
	if a.signed == ir.AtomicCompareSwap {
		return 2
	}
	return 1
}

// operation returns the form for a call's data, which is its last argument, and the comparand before that if there is one.
func (a *atomicOp) operation(c *Call) (op ir.AtomicOp, data, comparand ir.Value) {
	last := len(c.Params) - 1
	switch op = a.unsigned; c.Result.Kind {
	case types.Half, types.Float, types.Double:
		op = a.float
	case types.Int, types.Int64:
		op = a.signed
	}
	if a.operands() == 2 {
		comparand = c.arg(last - 1)
	}
	return op, c.arg(last), comparand
}

// imageAccess returns an overload whose first parameters address a texel of t.
func imageAccess(t *types.Type, tr traits, emit Emitter, result *types.Type, data ...*types.Type) Overload {
	n := places(t)
	if t.Dim == types.Cube {
		n = 3
	}
	params := []*types.Type{t, types.Vector(types.Int, n)}
	if t.Dim == types.Multisampled {
		params = append(params, types.Scalar(types.Int))
	}
	return Overload{Params: append(params, data...), Result: result, traits: tr, Build: emit}
}

func (c *Call) sample() ir.Value {
	if c.Image.Multisampled {
		return c.arg(2)
	}
	return ir.None
}

func (t *table) images() {
	t.add("imageSize", &opaqueFamily{types.Image, types.Combined, sizes(lang.ImageSize)})
	t.add("imageSamples", &opaqueFamily{types.Image, types.Combined, sampleCounts})
	t.add("imageLoad", &opaqueFamily{types.Image, types.Combined, func(image *types.Type, list []Overload) []Overload {
		return append(list, imageAccess(image, traits{Need: lang.Need{lang.Images}, Class: Reads, Forbidden: types.WriteOnly}, func(c *Call) ir.Value {
			return c.Emit(ir.OpImageLoad, ValueType(c.Result), ir.ImmOf(ir.ImageAccess{Image: c.Image}), c.arg(0), c.arg(1), c.sample())
		}, types.Vector(image.Texel, 4)))
	}})
	t.add("imageStore", &opaqueFamily{types.Image, types.Combined, func(image *types.Type, list []Overload) []Overload {
		return append(list, imageAccess(image, traits{Need: lang.Need{lang.Images}, Class: Effect, Forbidden: types.ReadOnly}, func(c *Call) ir.Value {
			c.Emit(ir.OpImageStore, ir.Void, ir.ImmOf(ir.ImageAccess{Image: c.Image}), c.arg(0), c.arg(1), c.sample(), c.arg(len(c.Params)-1))
			return ir.None
		}, types.Scalar(types.Void), types.Vector(image.Texel, 4)))
	}})
	for _, a := range atomicOps {
		emit := func(c *Call) ir.Value {
			op, data, comparand := a.operation(c)
			access := ir.ImmOf(ir.ImageAccess{Image: c.Image, Atomic: op})
			return c.Emit(ir.OpImageAtomic, ValueType(c.Result), access, c.arg(0), c.arg(1), c.sample(), data, comparand)
		}
		t.add("imageAtomic"+a.name, &opaqueFamily{types.Image, types.Combined, func(image *types.Type, list []Overload) []Overload {
			tr, data := traits{Need: lang.Need{lang.ImageAtomics}, Class: Effect, Forbidden: types.ReadOnly | types.WriteOnly}, types.Scalar(image.Texel)
			switch {
			case image.Texel != types.Float:
			case a.float == ir.AtomicSwap:
				tr.Need = lang.Need{lang.ImageFloatExchange}
			case a.float == ir.AtomicFAdd:
				tr.Need = lang.Need{a.floatNeed}
			case a.float == ir.AtomicFMin || a.float == ir.AtomicFMax:
				tr.Need = lang.Need{lang.ImageFloatMinMax}
			default:
				return list
			}
			return append(list, imageAccess(image, tr, emit, data, []*types.Type{data, data}[:a.operands()]...))
		}})
	}
}

// isRemote reports whether an atomic is given an address, in place of a pointer.
func (c *Call) isRemote() bool { return c.Type(c.arg(0)) == ir.I64 }

func (c *Call) atomic(op ir.AtomicOp, data, comparand ir.Value) ir.Value {
	if c.isRemote() {
		access := ir.AlignedAccess(ir.Global, uint32(c.Type(data).Bytes()))
		access.Atomic = op
		return c.Emit(ir.OpAtomicMem, c.Type(data), ir.ImmOf(access), ir.None, c.arg(0), data, comparand)
	}
	return c.Emit(ir.OpAtomic, c.Type(data), ir.ImmOf(ir.Access{Atomic: op}), c.arg(0), data, comparand)
}

// atomicKinds returns a group for each kind of number that an atomic function of memory takes.
func (t *table) atomicKinds(floatNeed lang.Feature, everyFloat bool) []group {
	of := func(kinds types.Kinds, need ...lang.Feature) group {
		return t.over(kinds, need...).intsFrom(lang.Always).lengths(1, 1)
	}
	groups := []group{of(int32s, lang.MemoryAtomics), of(floats, lang.MemoryAtomics, floatNeed), of(int64s, lang.MemoryAtomics, lang.Int64Atomics)}
	if everyFloat {
		groups = append(groups, of(doubles, floatNeed, lang.DoubleAtomics), of(halves, floatNeed, lang.HalfAtomics))
	}
	return groups
}

func (t *table) atomics() {
	counter := vec(types.AtomicUint, 1)
	laterCounterOp := func(name string, emit Emitter, params ...pattern) {
		t.plain(Counter, lang.V460).def("atomicCounter"+name, emit, unsigned, params...)
		t.plain(Counter, lang.CounterOpsARB).def("atomicCounter"+name+"ARB", emit, unsigned, params...)
	}
	for _, a := range atomicOps {
		emit := func(c *Call) ir.Value { return c.atomic(a.operation(c)) }
		for _, g := range t.atomicKinds(a.floatNeed, a.operands() == 1) {
			g.class(Atomic).def("atomic"+a.name, emit, gen, []pattern{gen, gen, gen}[:1+a.operands()]...)
		}
		laterCounterOp(a.name, emit, []pattern{counter, unsigned, unsigned}[:1+a.operands()]...)
	}
	laterCounterOp("Subtract", func(c *Call) ir.Value {
		return c.atomic(ir.AtomicAdd, c.Unary(ir.OpINeg, c.arg(1)), ir.None)
	}, counter, unsigned)

	g := t.plain(Counter, lang.AtomicCounters)
	g.def("atomicCounter", func(c *Call) ir.Value { return c.Load(ir.I32, c.arg(0)) }, unsigned, counter)
	g.def("atomicCounterIncrement", func(c *Call) ir.Value { return c.atomic(ir.AtomicAdd, c.Int(1), ir.None) }, unsigned, counter)
	g.def("atomicCounterDecrement", func(c *Call) ir.Value {
		return c.Binary(ir.OpIAdd, c.atomic(ir.AtomicAdd, c.Int(-1), ir.None), c.Int(-1))
	}, unsigned, counter)
}
