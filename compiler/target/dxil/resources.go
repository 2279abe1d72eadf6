package dxil

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A resourceArray is the resources of one variable.
type resourceArray struct {
	first, count uint32
	coherent     bool
	indexed      bool // by something that is not constant
	atomic       bool
}

// arrays lists those of a shader in order.
type arrays struct {
	all   []resourceArray
	loose resourceArray // stands for a resource that is in no variable
}

func (a *arrays) list(p *ir.Program, s *ir.Shader) {
	a.all = a.all[:0]
	for i := range s.Vars {
		v := &s.Vars[i]
		if v.Mode != ir.Uniform && v.Mode != ir.Storage || v.Mode == ir.Uniform && v.Type.Resources == 0 {
			continue
		}
		first, inner := v.Handle, v.Type
		for inner.Kind == ir.Array {
			inner = inner.Elem
		}
		if inner.Block || v.Mode == ir.Storage {
			first = v.Resource
		}
		if count := max(v.Type.Resources, 1); int(first+count) <= len(p.Resources) {
			a.all = append(a.all, resourceArray{first: first, count: count, coherent: v.Flags&ir.Coherent != 0})
		}
	}
	slices.SortFunc(a.all, func(x, y resourceArray) int {
		return cmp.Or(cmp.Compare(x.first, y.first), cmp.Compare(pick.Bit[uint32](y.coherent), pick.Bit[uint32](x.coherent)))
	})
	a.all = slices.CompactFunc(a.all, func(x, y resourceArray) bool { return x.first == y.first })
}

// firstOf returns the resource that a value names, or the first of the array that it is in.
func firstOf(f *ir.Func, resource ir.Value) uint32 {
	if in := f.Inst(resource); in.Op == ir.OpResourceAt {
		resource = in.Arg(0)
	}
	return uint32(f.Inst(resource).Imm)
}

func (a *arrays) arrayOf(f *ir.Func, resource ir.Value) *resourceArray {
	index := firstOf(f, resource)
	i, found := slices.BinarySearchFunc(a.all, index, func(r resourceArray, index uint32) int {
		return pick.Bit[int](r.first > index) - pick.Bit[int](r.first+r.count <= index)
	})
	if !found {
		a.loose = resourceArray{first: index, count: 1}
		return &a.loose
	}
	return &a.all[i]
}

// mayServe reports whether the array holds something that an access can take as one of its arguments.
func (r resourceArray) mayServe(p *ir.Program, in *ir.Inst, arg int) bool {
	return slices.ContainsFunc(p.Resources[r.first:][:r.count], func(r ir.Resource) bool {
		switch wanted := in.Imm.Image().Image; {
		case in.Op < ir.OpTex && in.Op != ir.OpBufferSize && in.Imm.Access().Mode == ir.Uniform:
			return r.Kind == ir.UniformBuffer
		case in.Op < ir.OpTex:
			return r.Kind >= ir.StorageBuffer
		case arg == ir.TexSampler:
			return r.Kind == ir.Sampler || r.Kind == ir.SampledTexture && !r.Separate
		default:
			return r.Kind == pick.If(wanted.IsStorage(), ir.Image, ir.SampledTexture) &&
				shapeOf(r.Image) == shapeOf(wanted) && r.Image.Texel == wanted.Texel
		}
	})
}

// A view is a binding, as the module declares it.
type view struct {
	Binding
	id       uint32 // its place among those of its class
	channels uint32 // of a typed view
	size     uint32 // of a constant buffer
	coherent bool
	earlier  int32 // one more than the last view before it of the same resource
}

// A choice is one element of a view.
type choice struct {
	view       int
	register   uint32   // the whole of it, or what is added to the index
	index      ir.Value // or None
	nonUniform bool
}

// A binder gives registers to the resources that a shader uses.
type binder struct {
	arrays
	views  []view
	counts [container.NumClasses]uint32
	latest []int32 // by content, and then by resource: one more than its last view
	// annotates says that handles are made as shader model 6.6 makes them.
	annotates bool
}

func (e *emitter) startBinding(annotates bool) {
	for i := range e.views { // which is all that is set, however many resources there were
		e.latest[e.views[i].slot()] = 0
	}
	e.views, e.counts, e.annotates = e.views[:0], [container.NumClasses]uint32{}, annotates
	e.latest = append(e.latest, make([]int32, max(len(e.program.Resources)+numContents-len(e.latest), 0))...)
	e.list(e.program, e.s.Shader)
}

const numContents = int(AddressSpace) + 1

func (v *view) slot() int {
	if v.Content != Resources {
		return int(v.Content)
	}
	return numContents + int(v.Resource)
}

// declareView returns the index of a view like the given one, which has its preferred place.
func (b *binder) declareView(v *view) int {
	latest := &b.latest[v.slot()]
	for i := *latest; i != 0; i = b.views[i-1].earlier {
		if old := &b.views[i-1]; old.Class == v.Class && old.Shape == v.Shape && old.Texel == v.Texel && old.Comparison == v.Comparison {
			return int(i - 1)
		}
	}
	for b.overlaps(v) {
		v.Space += ViewSpaces
	}
	v.id, v.earlier = b.counts[v.Class], *latest
	b.counts[v.Class]++
	b.views = append(b.views, *v)
	*latest = int32(len(b.views))
	return len(b.views) - 1
}

func (b *binder) overlaps(v *view) bool {
	for i := range b.views {
		if old := &b.views[i]; old.Space == v.Space && old.Class == v.Class && old.Register <= v.Last() && v.Register <= old.Last() {
			return true
		}
	}
	return false
}

// resource returns the element that a value names, in a view of which the caller has filled in the kind.
func (e *emitter) resource(v *view, resource ir.Value, flags ir.Flags) choice {
	resources, array := e.program.Resources, e.arrayOf(e.f, resource)
	index := firstOf(e.f, resource)
	if int(index) >= len(resources) { // a constant subscript was outside its array
		index, array.first = 0, 0
	}
	v.Resource, v.Count, v.coherent = index, 1, array.coherent && v.Class == container.UAV
	if array.indexed {
		v.Resource, v.Count = array.first, array.count
	}
	r := &resources[v.Resource]
	switch v.Name, v.Register = r.Name, v.Resource; {
	case !e.program.Vulkan:
	case r.Kind == ir.DefaultBlock:
		v.Space, v.Register = PushConstantSpace, 0
	case r.Set == ir.HeapSet:
		v.Space, v.Register = HeapSpace, r.Element
	case array.count > 1 || r.Unsized:
		v.Space, v.Register = r.Set+ArraySpaces*(r.Binding+1), r.Element
	default:
		v.Space, v.Register = r.Set, r.Binding
	}
	if r.Unsized && array.indexed {
		v.Count = container.Unbounded
	}
	if v.Class == container.CBV {
		v.size = constantBufferSize(r)
	}
	c := choice{view: e.declareView(v), register: v.Register + index - v.Resource}
	if in := e.f.Inst(resource); in.Op == ir.OpResourceAt {
		c.index, c.nonUniform = in.Arg(1), (flags|in.Flags)&ir.NonUniform != 0
	}
	return c
}

func constantBufferSize(r *ir.Resource) uint32 {
	const most = 64 << 10
	if r.Size > most {
		lacks("constant buffers of more than 64 KiB")
	}
	return ir.AlignUp(cmp.Or(r.Size, most), rowBytes)
}

// buffer returns the one that an access to memory of a mode names.
func (e *emitter) buffer(mode ir.Mode, in *ir.Inst) choice {
	var v view
	if v.Class, v.Shape = container.UAV, container.RawBuffer; mode == ir.Uniform {
		v.Class, v.Shape = container.CBV, container.ConstantBuffer
	}
	if mode != ir.Global {
		return e.resource(&v, in.Arg(recompiled.ArgResource), in.Flags)
	}
	v.Content, v.Name, v.Space, v.Count, v.coherent = AddressSpace, "addressed buffers", AddressedSpace, container.Unbounded, true
	return choice{view: e.declareView(&v), index: in.Arg(recompiled.ArgResource), nonUniform: true}
}

func (e *emitter) systemView(content Content, name string, v view) choice {
	v.Content, v.Name, v.Space, v.Count = content, name, SystemSpace, 1
	return choice{view: e.declareView(&v)}
}

func (e *emitter) systemValues() choice {
	v := view{size: SystemValueBytes}
	v.Class, v.Shape = container.CBV, container.ConstantBuffer
	return e.systemView(SystemValues, "system values", v)
}

// handle returns one for an element, unless the code before has made it.
func (e *emitter) handle(c choice) llvm.Value {
	handle := e.recall(memoKey{op: opCreateHandle, t: llvm.Type(pick.Bit[uint32](c.nonUniform)), a: uint32(c.view), b: uint32(c.index), c: c.register})
	if *handle != 0 {
		return *handle
	}
	v, register := &e.views[c.view], e.Int(c.register)
	if c.index != ir.None {
		register = e.plus(e.operand(c.index), c.register)
	}
	if !e.annotates {
		*handle = e.call(opCreateHandle, llvm.Void, e.byte(uint32(v.Class)), e.Int(v.id), register, e.bool(c.nonUniform))
		return *handle
	}
	binding := e.Aggregate(e.typeOfLetter('B', 0), e.Int(v.Register), e.Int(v.Last()), e.Int(v.Space), e.byte(uint32(v.Class)))
	kind := uint32(v.Shape) | pick.Bit[uint32](v.Class == container.UAV)<<12 | pick.Bit[uint32](v.coherent)<<14 | pick.Bit[uint32](v.Comparison)<<15
	properties := e.Aggregate(e.typeOfLetter('A', 0), e.Int(kind), e.Int(v.size|uint32(v.Texel)|v.channels<<8))
	*handle = e.call(opAnnotateHandle, llvm.Void, e.call(opHandleFromBinding, llvm.Void, binding, register, e.bool(c.nonUniform)), properties)
	return *handle
}

// bindings returns the views by class, and within a class by their numbers.
func (b *binder) bindings() []Binding {
	list := make([]Binding, 0, len(b.views))
	for class := range container.NumClasses {
		for i := range b.views {
			if b.views[i].Class == class {
				list = append(list, b.views[i].Binding)
			}
		}
	}
	return list
}
