package opt

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// maxKnownPlaces bounds the search, and how much longer values live than the source has them.
const maxKnownPlaces = 24

// A LoadForwarder replaces a load with what was last loaded from its place or stored there, if no store
// that may reach that place has come between, and no atomic or barrier.
//
//	a[i] = x; a[i+1] = y; use(a[i])  =>  a[i] = x; a[i+1] = y; use(x)
//
// Unoptimized OpenCL reads memory again at every mention. The pass serves kernels alone, where an access says
// itself whether it is volatile, and runs once they have offsets. Two buffers may be one, unless either is restrict.
type LoadForwarder struct {
	known      knownPlaces
	restricted []ir.Value // resources
}

// A memoryPlace is some bytes at a constant distance from a base.
type memoryPlace struct {
	mode           ir.Mode
	resource, base ir.Value
	offset, bytes  uint32
	value          ir.Value
}

// knownPlaces has the oldest first.
type knownPlaces struct {
	list [maxKnownPlaces]memoryPlace
	n    int
}

var memoryOrderOps = ir.Ops(ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem, ir.OpBarrier, ir.OpIf, ir.OpLoop)

// Run forwards the loads of a kernel.
func (p *LoadForwarder) Run(r *ir.Rewriter, s *ir.Shader) {
	if !s.Kernel {
		return
	}
	c := r.Begin(s, s.Entry())
	p.known.n, p.restricted = 0, p.restricted[:0]
	for i := range s.Vars {
		if v := &s.Vars[i]; v.Mode == ir.Storage && v.Flags&ir.Restrict != 0 {
			p.restricted = append(p.restricted, c.Int(int(v.Resource)))
		}
	}
	c.Intercept(memoryOrderOps, p)
	c.CopySpan(c.Src.Body())
}

// Visit implements [ir.Visitor].
func (p *LoadForwarder) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); {
	case in.Op == ir.OpIf || in.Op == ir.OpLoop:
		p.copyRegion(c, v)
		return true
	case in.Op == ir.OpBarrier || in.Op == ir.OpAtomicMem || in.Imm.Access().Volatile:
		p.known.n = 0
	case in.Op == ir.OpStoreMem:
		at := placeIn(c, in, c.Mapped(in.Arg(2)))
		p.known.n = len(slices.DeleteFunc(p.known.list[:p.known.n], func(old memoryPlace) bool { return p.mayOverlap(&old, &at) }))
		p.known.add(at)
	case !in.IsPure():
		p.load(c, v, in)
		return true
	}
	return false
}

func (p *LoadForwarder) copyRegion(c *ir.Copier, v ir.Value) {
	before, after := p.known, p.known
	if c.Src.Inst(v).Flags&ir.HasEffects != 0 {
		after.n = 0
	}
	if c.Src.Op(v) == ir.OpLoop {
		p.known = after
		c.Copy(v)
	} else {
		n := c.Src.If(v)
		c.If(c.Mapped(n.Cond()))
		c.Else(c.CopyArm(n, n.Then())...)
		p.known = before
		c.MapLive(n.Results(), c.EndIf(c.CopyArm(n, n.Else())...))
	}
	p.known = after
}

func (p *LoadForwarder) load(c *ir.Copier, v ir.Value, in *ir.Inst) {
	at := placeIn(c, in, ir.None)
	for _, old := range p.known.list[:p.known.n] {
		t, distance := c.Type(old.value), at.offset-old.offset
		if old.sameBase(&at) && t.Bits() == in.Type.Bits() && distance%uint32(t.Bytes()) == 0 && uint64(distance)+uint64(at.bytes) <= uint64(old.bytes) {
			c.Map(v, c.Bitcast(in.Type.Class(), c.Slice(old.value, int(distance)/t.Bytes(), in.Type.Lanes())))
			return
		}
	}
	c.Copy(v)
	at.value = c.Mapped(v)
	p.known.add(at)
}

func placeIn(c *ir.Copier, in *ir.Inst, stored ir.Value) memoryPlace {
	at := memoryPlace{mode: in.Imm.Access().Mode, resource: c.Mapped(in.Arg(0)), base: c.Mapped(in.Arg(1)), value: stored}
	t := in.Type
	if stored != ir.None {
		t = c.Type(stored)
	}
	if at.bytes = uint32(t.Bytes() * t.Lanes()); at.mode != ir.Global {
		var offset int32
		at.base, offset = splitOffset(c.Func, at.base)
		at.offset = uint32(offset)
	}
	return at
}

func (k *knownPlaces) add(at memoryPlace) {
	if k.n == len(k.list) {
		k.n = copy(k.list[:], k.list[1:])
	}
	k.list[k.n] = at
	k.n++
}

func (m *memoryPlace) sameBase(other *memoryPlace) bool {
	return m.mode == other.mode && m.resource == other.resource && m.base == other.base
}

func (p *LoadForwarder) mayOverlap(x, y *memoryPlace) bool {
	switch inBuffers := ir.Modes(ir.Storage, ir.Global); {
	case x.sameBase(y):
		return x.offset-y.offset < y.bytes || y.offset-x.offset < x.bytes
	case x.mode != y.mode:
		return inBuffers.Has(x.mode) && inBuffers.Has(y.mode)
	}
	return x.resource == y.resource || !slices.Contains(p.restricted, x.resource) && !slices.Contains(p.restricted, y.resource)
}
