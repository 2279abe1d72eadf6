package lower

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// maxRecoveredBytes is the size of the largest variable that is cut into scalars.
const maxRecoveredBytes = 16 << 10

// A Recoverer gives types back to the private variables that a kernel reaches by address, so that they
// can be promoted. It goes by how a variable is used, not by how it was declared, so casts, unions,
// copies, and vectors of three that are moved as four, all come out alike.
//
// A variable whose offsets are all known is cut into scalars, as large as every access allows. One
// that is indexed becomes an array of vectors, as long as every index's stride allows, provided
// that its accesses agree on a size. One whose address escapes stays in memory.
type Recoverer struct {
	origins
	reaches []reach // by value
	plans   []recovery
	grains  []uint8    // for each word of the variables that are cut: the size of its scalars
	cells   []ir.Value // for each byte of them: the var of the scalar that starts there
}

// A reach describes the low half of an integer, or an address's offset in its variable. It is the
// constant plus a multiple of the lowest bit of strides, and is known if there is none.
type reach struct{ constant, strides uint32 }

type recovery struct {
	chosen, indexed  bool
	least, most      uint32 // the sizes of the lanes that are moved
	offsets, strides uint32 // those of all accesses, ORed together
	firstWord        int    // in grains
	class            ir.Class
	array            ir.Value
}

// Run reports whether it found any variable to retype.
func (p *Recoverer) Run(r *ir.Rewriter, s *ir.Shader) bool {
	f := s.Entry()
	if !takesPrivateAddress(f) {
		return false
	}
	p.compute(s, f)
	p.findReaches(f)
	if !p.choose(s, f) {
		return false
	}
	r.Rewrite(s, f, ir.Ops(ir.OpAddress, ir.OpLoadMem, ir.OpStoreMem), p)
	return true
}

func takesPrivateAddress(f *ir.Func) bool {
	for v := ir.Value(1); v < f.End() && f.Has(ir.OpAddress); v++ {
		if in := f.Inst(v); in.Op == ir.OpAddress && f.Type(in.Arg(0)).Mode() == ir.Private {
			return true
		}
	}
	return false
}

func (p *Recoverer) findReaches(f *ir.Func) {
	p.reaches = reuse.Resized(p.reaches, int(f.End()))
	for v := range f.End() {
		in, found := f.Inst(v), reach{strides: 1}
		if in.Type != ir.I64 && in.Type != ir.I32 {
			p.reaches[v] = found
			continue
		}
		switch in.Op {
		case ir.OpAddress:
			found = reach{}
		case ir.OpConst:
			found = reach{constant: uint32(in.Imm)}
		case ir.OpI2I, ir.OpU2U:
			found = p.reaches[in.Arg(0)]
		case ir.OpIAdd:
			x, y := p.reaches[in.Arg(0)], p.reaches[in.Arg(1)]
			found = reach{x.constant + y.constant, x.strides | y.strides}
		case ir.OpIMul:
			if x, y := p.reaches[in.Arg(0)], p.reaches[in.Arg(1)]; y.strides == 0 {
				found = reach{x.constant * y.constant, lowestBit(x.strides) * y.constant}
			}
		}
		p.reaches[v] = found
	}
}

func lowestBit(n uint32) uint32 { return n & -n }

// reachOf adds what an access promises of its alignment.
func (p *Recoverer) reachOf(in *ir.Inst) reach {
	found := p.reaches[in.Arg(1)]
	if align := uint32(1) << in.Imm.Access().AlignLog2; found.strides != 0 && lowestBit(found.strides) < align {
		return reach{strides: align}
	}
	return found
}

func (p *Recoverer) choose(s *ir.Shader, f *ir.Func) (found bool) {
	p.plans, p.grains = reuse.Zeroed(p.plans, len(s.Vars)), p.grains[:0]
	for id, use := range p.vars {
		if v := &s.Vars[id]; v.Mode == ir.Private && use.used && !use.escapes && v.Type.Size <= maxRecoveredBytes {
			p.plans[id] = recovery{chosen: true, least: 8, firstWord: len(p.grains)}
			for range ir.AlignUp(v.Type.Size, 8) / 4 {
				p.grains = append(p.grains, 8)
			}
		}
	}
	for v, uses := f.Body().First, f.Uses(); v < f.End(); v++ {
		if in := f.Inst(v); addressedOps.Has(in.Op) && uses.Live(v) {
			if id, ok := p.variableAt(in.Arg(1)); ok && p.plans[id].chosen {
				p.noteAccess(&p.plans[id], in, s.Vars[id].Type.Size)
			}
		}
	}
	for id := range p.plans {
		plan := &p.plans[id]
		if grain := plan.grain(); plan.indexed && grain < 4 && grain < plan.most {
			plan.chosen = false
		}
		found = found || plan.chosen
	}
	p.cells = reuse.Zeroed(p.cells, 4*len(p.grains))
	return found
}

// grain returns the size of the lanes of an array.
func (r *recovery) grain() uint32 { return lowestBit(r.least | r.offsets | r.strides) }

func (p *Recoverer) noteAccess(plan *recovery, in *ir.Inst, size uint32) {
	t, at := movedType(p.f, in), p.reachOf(in)
	bytes := uint32(t.Bytes())
	plan.chosen = in.Op == ir.OpLoadMem || in.Op == ir.OpStoreMem
	plan.least, plan.most = min(plan.least, bytes), max(plan.most, bytes)
	plan.offsets, plan.strides = plan.offsets|at.constant, plan.strides|at.strides
	if plan.indexed = plan.strides != 0; plan.class != ir.ClassFloat {
		plan.class = t.Class()
	}
	grain, end := uint8(lowestBit(bytes|at.constant)), min(uint64(at.constant)+uint64(bytes)*uint64(t.Lanes()), uint64(size))
	for word := int(at.constant / 4); !plan.indexed && uint64(4*word) < end; word++ {
		own, twin := &p.grains[plan.firstWord+word], &p.grains[plan.firstWord+word^1]
		if *own = min(*own, grain); grain < 8 {
			*twin = min(*twin, 4)
		}
	}
}

// Visit implements [ir.Visitor].
func (p *Recoverer) Visit(c *ir.Copier, v ir.Value) bool {
	in, address := c.Src.Inst(v), v
	if in.Op != ir.OpAddress {
		address = in.Arg(1)
	}
	id, ok := p.variableAt(address)
	switch {
	case !ok || !p.plans[id].chosen:
		return false
	case in.Op == ir.OpAddress:
		c.Map(v, inWindow(c.Builder, ir.Private, c.Int(0)))
	case p.plans[id].indexed:
		c.Map(v, p.accessArray(c, in, id))
	default:
		c.Map(v, p.accessScalars(c, in, id))
	}
	return true
}

// A laneStore holds the parts that lanes are made of.
type laneStore interface {
	// part returns the size of the part that starts at an offset.
	part(offset uint32) int
	load(offset uint32, t ir.Type) ir.Value
	store(offset uint32, x ir.Value)
}

// moveLanes does a load or a store, a lane at a time.
func moveLanes(c *ir.Copier, in *ir.Inst, parts laneStore, offset uint32) ir.Value {
	var lanes [ir.MaxLanes]ir.Value
	t := movedType(c.Src, in)
	for i := range t.Lanes() {
		if at := offset + uint32(i*t.Bytes()); in.Op == ir.OpLoadMem {
			lanes[i] = loadParts(c.Builder, parts, at, t.Scalar())
		} else {
			storeParts(c.Builder, parts, at, c.Extract(c.Mapped(in.Arg(2)), i))
		}
	}
	if in.Op != ir.OpLoadMem {
		return ir.None
	}
	return c.Vec(lanes[:t.Lanes()]...)
}

func loadParts(b *ir.Builder, parts laneStore, offset uint32, t ir.Type) ir.Value {
	if parts.part(offset) >= t.Bytes() {
		return b.Bitcast(t.Class(), parts.load(offset, t))
	}
	half := ir.I8.WithBits(t.Bits() / 2)
	low, high := loadParts(b, parts, offset, half), loadParts(b, parts, offset+uint32(half.Bytes()), half)
	return b.Bitcast(t.Class(), b.Emit(ir.OpPack, t.WithClass(ir.ClassInt), 0, low, high))
}

func storeParts(b *ir.Builder, parts laneStore, offset uint32, x ir.Value) {
	t := b.Type(x)
	if parts.part(offset) >= t.Bytes() {
		parts.store(offset, x)
		return
	}
	half, whole := ir.I8.WithBits(t.Bits()/2), b.Bitcast(ir.ClassInt, x)
	storeParts(b, parts, offset, b.Convert(ir.OpU2U, half, whole))
	storeParts(b, parts, offset+uint32(half.Bytes()), b.Convert(ir.OpHighHalf, half, whole))
}

// scalars is a variable that has been cut up. Each part takes the class of its first use.
type scalars struct {
	b      *ir.Builder
	grains []uint8
	cells  []ir.Value
}

func (p *Recoverer) accessScalars(c *ir.Copier, in *ir.Inst, id ir.VarID) ir.Value {
	t, offset, first := movedType(c.Src, in), p.reachOf(in).constant, p.plans[id].firstWord
	if uint64(offset)+uint64(t.Bytes()*t.Lanes()) > uint64(c.Shader.Vars[id].Type.Size) {
		return c.Undef(in.Type)
	}
	return moveLanes(c, in, &scalars{c.Builder, p.grains[first:], p.cells[4*first:]}, offset)
}

func (s *scalars) part(offset uint32) int { return int(s.grains[offset/4]) }

func (s *scalars) cell(offset uint32, t ir.Type) (ir.Value, ir.Type) {
	if s.cells[offset] == ir.None {
		s.cells[offset] = s.b.Var(s.b.Shader.NewVar(ir.Variable{Type: ir.VectorOf(t, false)}))
	}
	return s.cells[offset], s.b.Shader.Pointee(s.b.Func, s.cells[offset]).Value
}

func (s *scalars) load(offset uint32, t ir.Type) ir.Value {
	cell, own := s.cell(offset, t)
	return s.b.Load(own, cell)
}

func (s *scalars) store(offset uint32, x ir.Value) {
	cell, own := s.cell(offset, s.b.Type(x))
	s.b.Store(cell, s.b.Bitcast(own.Class(), x))
}

// elements is an array of vectors, seen from the element that an index names.
type elements struct {
	b            *ir.Builder
	array, index ir.Value
	t            ir.Type
}

func (p *Recoverer) accessArray(c *ir.Copier, in *ir.Inst, id ir.VarID) ir.Value {
	plan, at, old := &p.plans[id], p.reachOf(in), c.Shader.Vars[id]
	grain := plan.grain()
	stride := max(lowestBit(4*grain|plan.strides|old.Type.Size), grain)
	if grain < plan.most {
		plan.class = ir.ClassInt
	}
	e := elements{b: c.Builder, t: ir.ScalarType(plan.class, 8*int(grain)).WithLanes(int(stride / grain)), index: c.Int(0)}
	if plan.array == ir.None {
		t := ir.ArrayOf(ir.VectorOf(e.t, false), (old.Type.Size+stride-1)/stride, 0)
		plan.array = c.Var(c.Shader.NewVar(ir.Variable{Name: old.Name, Type: t}))
	}
	if e.array = plan.array; at.strides != 0 {
		offset := c.Binary(ir.OpIAdd, c.Convert(ir.OpU2U, ir.I32, c.Mapped(in.Arg(1))), c.Int(-int(at.constant)))
		e.index = c.Binary(ir.OpIShr, offset, c.Int(bits.TrailingZeros32(stride)))
	}
	if t := movedType(c.Src, in); t.WithClass(plan.class) == e.t && at.constant%stride == 0 {
		if in.Op == ir.OpLoadMem {
			return c.Bitcast(t.Class(), c.Load(e.t, e.element(at.constant)))
		}
		c.Store(e.element(at.constant), c.Bitcast(plan.class, c.Mapped(in.Arg(2))))
		return ir.None
	}
	return moveLanes(c, in, &e, at.constant)
}

func (e *elements) part(uint32) int { return e.t.Bytes() }

func (e *elements) element(offset uint32) ir.Value {
	index := e.index
	if more := int32(offset) >> bits.TrailingZeros(uint(e.t.Bytes()*e.t.Lanes())); more != 0 {
		index = e.b.Binary(ir.OpIAdd, index, e.b.Int(int(more)))
	}
	return e.b.Index(e.array, index)
}

func (e *elements) lane(offset uint32) ir.Value {
	if e.t.Lanes() == 1 {
		return e.element(offset)
	}
	return e.b.Index(e.element(offset), e.b.Int(int(offset)/e.t.Bytes()%e.t.Lanes()))
}

func (e *elements) load(offset uint32, _ ir.Type) ir.Value {
	return e.b.Load(e.t.Scalar(), e.lane(offset))
}

func (e *elements) store(offset uint32, x ir.Value) {
	e.b.Store(e.lane(offset), e.b.Bitcast(e.t.Class(), x))
}
