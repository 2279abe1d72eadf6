package mali400

import (
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A bundle is an instruction of the pixel processor, before its registers are known.
type bundle struct {
	units pp.Units // that have a slot filled
	slots [pp.UnitConst0]slot
	words
}

// words holds the constants of a bundle: two fields of literals, and a row of uniforms.
type words struct {
	literals [2]row
	uniforms row
}

// A slot is the work of one unit.
type slot struct {
	inst int32
	role role
	mask pp.Mask   // the components that the varying unit loads
	from [2]pp.Reg // the pipeline register of each source that is constant
}

// A role is the part that a slot has in its instruction.
type role uint8

const (
	computes  role = iota
	pipes          // likewise, but its result goes to no register
	keeps          // moves a texel or a loaded row into a register
	condition      // passes the condition of a select
)

func (b *bundle) fill(u pp.Unit, s slot) { b.units, b.slots[u] = b.units|1<<u, s }

func (b *bundle) isLoadFree() bool {
	return !b.units.Has(pp.UnitLoad) && b.uniforms[0].Kind == abi.Unused
}

// canFetch reports whether the units of a lookup or a load are free.
func (b *bundle) canFetch(op opcode) bool {
	if op == opTexture {
		return !b.units.Has(pp.UnitVarying)
	}
	return b.isLoadFree()
}

// addAll puts the constants of a source in a row, if they all fit.
func (c *code) addAll(to *row, source *vec4.Source) bool {
	r := *to
	for _, o := range source.Lanes {
		if o != 0 && r.add(c.wordOf(o)) < 0 {
			return false
		}
	}
	*to = r
	return true
}

// fitSource finds room for a source if it is constant, and returns the pipeline register that will hold it.
func (c *code) fitSource(w *words, source *vec4.Source, canLoad bool) (from pp.Reg, ok bool) {
	if !source.Lanes[0].IsConstant() {
		return 0, true
	}
	for i := 0; i < len(w.literals) && c.isLiteral(source); i++ {
		if c.addAll(&w.literals[i], source) {
			return pp.Const0 + pp.Reg(i), true
		}
	}
	return pp.Loaded, canLoad && c.addAll(&w.uniforms, source)
}

// fit finds room in a bundle's words for the constants of an instruction. It may spoil them if there is none.
func (c *code) fit(w *words, in *vec4.Inst, canLoad bool) (from [2]pp.Reg, ok bool) {
	for i := range from {
		if from[i], ok = c.fitSource(w, &in.Src[i], canLoad); !ok {
			break
		}
	}
	return from, ok
}

func (c *code) isLiteral(source *vec4.Source) bool {
	for _, o := range source.Lanes {
		if o != 0 && c.wordOf(o).Kind != abi.Literal {
			return false
		}
	}
	return true
}

// prepare readies vectorized code for the bundler.
func (c *code) prepare() {
	c.splitRows()
	c.sinkDiscards()
}

// sinkDiscards moves each block's discard past its other work, since it must follow all the derivatives.
func (c *code) sinkDiscards() {
	for i := 0; i+1 < len(c.Insts); i++ {
		in, next := &c.Insts[i], &c.Insts[i+1]
		if operationOf(in).op == opDiscard && !next.Kind.IsMarker() && next.Traits&vec4.Carries == 0 {
			*in, *next = *next, *in
		}
	}
}

// splitRows copies a source to a register where an instruction reads more uniforms than one row holds.
func (c *code) splitRows() {
	c.Rewrite(func(in *vec4.Inst) {
		if !in.Src[0].Lanes[0].IsConstant() || !in.Src[1].Lanes[0].IsConstant() {
			return
		}
		if _, ok := c.fit(new(words), in, true); ok {
			return
		}
		lanes, copied := &in.Src[1].Lanes, c.Copy(0, 0)
		copied.Width, copied.Src[0].Lanes = in.Width, *lanes
		for i := range in.Width {
			copied.Dst[i] = c.NewCell()
			lanes[i] = vec4.Operand(copied.Dst[i])
			c.Join(copied.Dst[0], copied.Dst[i])
		}
	})
}

func (c *code) isBroadcast(source *vec4.Source) bool {
	first := source.Lanes[0]
	for _, o := range source.Lanes[1:] {
		if o != 0 && !c.isSame(o, first) {
			return false
		}
	}
	return true
}

// scalarFactor returns which source of a multiply the combiner could take as its scalar, or -1.
func (c *code) scalarFactor(in *vec4.Inst) int {
	for i := range 2 {
		if c.isBroadcast(&in.Src[i]) && !in.Src[1-i].Abs {
			return i
		}
	}
	return -1
}

// unitsFor returns the units that could carry out an instruction. For a fetch, those keep its result.
func (c *code) unitsFor(in *vec4.Inst) pp.Units {
	const scalars, combiner pp.Units = 1<<pp.ScalarMul | 1<<pp.ScalarAdd, 1 << pp.UnitCombine
	o := operationOf(in)
	switch o.op {
	case opVarying:
		return 1 << pp.UnitVarying
	case opStore, opTarget:
		return 1 << pp.UnitStore
	case opBranch, opDiscard:
		return 1 << pp.UnitBranch
	case opTexture, opLoad:
		o.op = pp.Mov
	}
	units, results := o.op.Info().Units, 0
	for _, cell := range in.Dst {
		results += int(min(cell, 1))
	}
	if results > 1 {
		units &^= scalars
	}
	if o.op == pp.Mov || o.op == pp.Mul && (o.modifier != 0 || c.scalarFactor(in) < 0) {
		units &^= combiner
	}
	return units
}
