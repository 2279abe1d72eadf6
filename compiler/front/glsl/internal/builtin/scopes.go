package builtin

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// scopes defines the functions of GL_KHR_memory_scope_semantics. Their last arguments are one or two
// scopes, then the kinds of memory and the semantics, which a compare-and-swap has twice.
func (t *table) scopes() {
	for _, a := range atomicOps {
		for _, name := range [...]string{"atomic" + a.name, "imageAtomic" + a.name} {
			t.add(name, &ordered{slices.Clone(t.byName[name].families), uint8(1 + 2*a.operands())})
		}
	}
	for _, g := range t.atomicKinds(lang.FloatAtomicExchange, true) {
		t.add("atomicLoad", &ordered{[]family{&generic{g.class(AtomicRead), atomicLoad, gen, []pattern{gen}}}, 3})
		t.add("atomicStore", &ordered{[]family{&generic{g.class(Atomic), atomicStore, void, []pattern{gen, gen}}}, 3})
	}
	// An image's atomic loads and stores are operations whose data or result goes unused.
	t.add("imageAtomicLoad", &ordered{[]family{imageAtomicWith(ir.AtomicOr)}, 3})
	t.add("imageAtomicStore", &ordered{[]family{imageAtomicWith(ir.AtomicSwap)}, 3})

	g := t.plain(Effect, lang.MemoryScopes)
	g.Orders = 3
	g.def("memoryBarrier", func(c *Call) ir.Value { c.Fence(c.semantics(1)); return ir.None }, void, integer, integer, integer)
	g.Orders = 4
	g.def("controlBarrier", func(c *Call) ir.Value {
		c.ControlBarrier(spv.Scope(c.Orders[0]), c.semantics(2))
		return ir.None
	}, void, integer, integer, integer, integer)
}

// semantics joins the kinds of memory at a place among the orders with the semantics that follow.
func (c *Call) semantics(i int) spv.Semantics { return spv.Semantics(c.Orders[i] | c.Orders[i+1]) }

// An ordered has the overloads of some families again, each with a number of scopes and semantics.
type ordered struct {
	families []family
	orders   uint8
}

func (f *ordered) instantiate(list []Overload) []Overload {
	for _, family := range f.families {
		list = f.extend(list, family.instantiate(nil))
	}
	return list
}

func (f *ordered) instantiateSmall(list []Overload) []Overload {
	for _, family := range f.families {
		if small, ok := family.(smallFamily); ok {
			list = f.extend(list, small.instantiateSmall(nil))
		}
	}
	return list
}

func (f *ordered) extend(list, unordered []Overload) []Overload {
	for _, plain := range unordered {
		o := plain
		o.Params = slices.Concat(o.Params, slices.Repeat([]*types.Type{types.Scalar(types.Int)}, int(f.orders)))
		o.Need, o.Orders = o.Need.And(lang.MemoryScopes), f.orders
		o.Build = func(c *Call) ir.Value {
			c.Overload = &plain
			return c.Ordered(c.semantics(1), func() ir.Value { return plain.Build(c) })
		}
		list = append(list, o)
	}
	return list
}

func atomicLoad(c *Call) ir.Value {
	t := ValueType(c.Result)
	if c.MakeCoherent(c.arg(0)); c.isRemote() {
		return c.Emit(ir.OpLoadMem, t, ir.ImmOf(ir.AlignedAccess(ir.Global, uint32(t.Bytes()))), ir.None, c.arg(0))
	}
	return c.Load(t, c.arg(0))
}

func atomicStore(c *Call) ir.Value {
	c.atomic(ir.AtomicSwap, c.arg(1), ir.None)
	return ir.None
}

func imageAtomicWith(op ir.AtomicOp) family {
	return &opaqueFamily{types.Image, types.Combined, func(image *types.Type, list []Overload) []Overload {
		texel := types.Scalar(image.Texel)
		tr := traits{Need: lang.Need{lang.ImageAtomics}, Class: Effect, Forbidden: types.ReadOnly}
		emit := func(c *Call) ir.Value {
			data := c.Const(ValueType(texel), 0)
			if op == ir.AtomicSwap {
				data = c.arg(len(c.Params) - 1)
			}
			access := ir.ImmOf(ir.ImageAccess{Image: c.Image, Atomic: op})
			return pick.If(op == ir.AtomicSwap, ir.None, c.Emit(ir.OpImageAtomic, c.Type(data), access, c.arg(0), c.arg(1), c.sample(), data, ir.None))
		}
		switch {
		case op == ir.AtomicSwap:
			return append(list, imageAccess(image, tr, emit, types.Scalar(types.Void), texel))
		case image.Texel != types.Float:
			return append(list, imageAccess(image, tr, emit, texel))
		}
		return list
	}}
}
