package ir

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// A scopeID names an arm or a body, for value numbering.
type scopeID uint32

const functionScope scopeID = 0

// control is the builder's place in the tree of regions.
type control struct {
	regions     []openRegion
	closed      []bool // by scopeID
	scope       scopeID
	holds       Flags // HasEffects and HasJumps, for the innermost region so far
	unreachable bool

	types   []Type  // of the results of the open ifs and loops
	passed  []Value // what the first arm of each open if yields
	results []Value // what the last call returned
	scalars []Value
}

type openRegion struct {
	start Value // the marker; None if the region has no code of its own
	loop  bool
	form  ifForm

	outerScope   scopeID
	outerHolds   Flags
	lastExit     Value
	lastContinue Value
	types        int // where its part of control.types starts
	passed       int // likewise
}

// An ifForm says what becomes of the arms of an if.
type ifForm uint8

const (
	bothArms ifForm = iota
	onlyThen        // the first arm is built in place
	onlyElse        // the second is
	neither         // the if cannot be reached
)

func (c *control) resetControl() {
	*c = control{regions: c.regions[:0], closed: append(c.closed[:0], false), types: c.types[:0], passed: c.passed[:0],
		results: c.results, scalars: c.scalars}
}

// Reachable reports whether control can arrive where the next instruction goes.
func (b *Builder) Reachable() bool { return !b.unreachable }

// Depth returns the number of regions that are open.
func (b *Builder) Depth() int { return len(b.regions) }

func (c *control) innermost() *openRegion { return &c.regions[len(c.regions)-1] }

func (c *control) open(r openRegion) {
	r.outerScope, r.outerHolds, r.types, r.passed = c.scope, c.holds, len(c.types), len(c.passed)
	c.regions = append(c.regions, r)
	if r.start != None {
		c.holds = 0
		c.enterScope()
	}
}

func (c *control) enterScope() {
	c.scope = scopeID(len(c.closed))
	c.closed = append(c.closed, false)
	c.unreachable = false
}

// closeRegion appends the end marker, and goes on in the scope around the region.
func (b *Builder) closeRegion(r *openRegion, end Op, firstLink Value) {
	marker := b.push(Inst{Op: end, Imm: links(r.start, r.lastExit)})
	start := &b.Func.insts[r.start]
	start.Imm, start.Flags = links(firstLink, marker), b.holds
	b.closed[b.scope] = true
	b.scope, b.holds, b.unreachable = r.outerScope, r.outerHolds|b.holds, false
}

func (c *control) pop() {
	r := c.innermost()
	c.types, c.passed, c.regions = c.types[:r.types], c.passed[:r.passed], c.regions[:len(c.regions)-1]
}

// If begins an if with no results, and its first arm.
func (b *Builder) If(cond Value) {
	known, isConst := b.Func.Const(cond)
	switch {
	case b.unreachable:
		b.open(openRegion{form: neither})
	case isConst && known != 0:
		b.open(openRegion{form: onlyThen})
	case isConst || b.Func.Op(cond) == OpUndef:
		b.open(openRegion{form: onlyElse})
		b.unreachable = true
	default:
		b.open(openRegion{start: b.push(b.withArgs(Inst{Op: OpIf}, []Value{cond}))})
	}
}

// Else ends the first arm, which yields the given values if it gets that far, and begins
// the second. Every if has both arms.
func (b *Builder) Else(yields ...Value) {
	r := b.innermost()
	switch {
	case r.form == onlyThen:
		if b.unreachable {
			r.form = neither
		}
		b.passed = append(b.passed, yields...)
		b.unreachable = true
	case r.form == onlyElse:
		b.unreachable = false
	case r.form == bothArms && b.unreachable:
		// The first arm jumped, so the second can follow the if.
		elseMarker := b.push(Inst{Op: OpElse, Imm: links(r.start, None)})
		r.lastExit = b.exit(OpYield, r.start, None, nil)
		b.closeRegion(r, OpEndIf, elseMarker)
		r.form = onlyElse
	case r.form == bothArms:
		b.passed = append(b.passed, b.split(yields)...)
		r.lastExit = b.exit(OpYield, r.start, None, b.passed[r.passed:])
		b.noteTypes(yields)
		b.push(Inst{Op: OpElse, Imm: links(r.start, None)})
		b.closed[b.scope] = true
		b.enterScope()
	}
}

// EndIf ends the second arm, which yields the given values if it gets that far, and returns
// the results. The slice is good until the builder next opens or closes a region.
func (b *Builder) EndIf(yields ...Value) []Value {
	r := b.innermost()
	switch r.form {
	case onlyThen:
		b.results, b.unreachable = append(b.results[:0], b.passed[r.passed:]...), false
	case onlyElse, neither:
		b.results = append(b.results[:0], yields...)
	case bothArms:
		b.join(b.mergeArms(r, yields), b.types[r.types:])
	}
	b.pop()
	return b.results
}

// mergeArms closes an if whose first arm yields, and returns its results as b.split would.
func (b *Builder) mergeArms(r *openRegion, yields []Value) []Value {
	f := b.Func
	thenYield, elseMarker := r.lastExit, r.lastExit+1
	merged := b.passed[r.passed:]
	var others []Value
	if !b.unreachable {
		others = b.split(yields)
		if f.holdsNoCode(Span{r.start + 1, thenYield}) && f.holdsNoCode(Span{elseMarker + 1, f.End()}) {
			return b.selectResults(r, merged, others)
		}
	}

	// A value that is older than the if and does not depend on the arm taken is no result.
	needed := 0
	thenArgs := f.Args(thenYield)
	for i, v := range merged {
		switch {
		case f.predates(v, r.start) && (b.unreachable || others[i] == v || b.isUndef(others[i])):
			continue
		case !b.unreachable && b.isUndef(v) && f.predates(others[i], r.start):
			merged[i] = others[i]
			continue
		}
		if twin := b.findTwin(thenArgs[:needed], others, v, i); twin >= 0 {
			merged[i] = resultMark | Value(twin)
			continue
		}
		thenArgs[needed], merged[i] = v, resultMark|Value(needed)
		if !b.unreachable {
			others[needed] = others[i]
		}
		needed++
	}
	f.truncateArgs(thenYield, needed)
	if !b.unreachable {
		r.lastExit = b.exit(OpYield, r.start, thenYield, others[:needed])
	}
	b.closeRegion(r, OpEndIf, elseMarker)
	first := f.End()
	for i := range needed {
		b.push(Inst{Op: OpResult, Type: f.Type(f.Args(thenYield)[i]), Imm: Imm(i)})
	}
	for i, v := range merged {
		if v&resultMark != 0 {
			merged[i] = first + v&^resultMark
		}
	}
	return merged
}

// resultMark stands, with an index, for a result that is yet to be appended.
const resultMark Value = 1 << 31

// findTwin returns which of the last few results both arms yield the same values to as to
// number i, or -1. The lanes of a splat are the common case.
func (b *Builder) findTwin(thenValues, elseValues []Value, v Value, i int) int {
	for twin := max(len(thenValues)-3, 0); twin < len(thenValues); twin++ {
		if thenValues[twin] == v && (b.unreachable || elseValues[twin] == elseValues[i]) {
			return twin
		}
	}
	return -1
}

// predates reports whether a value that is visible in a region is visible before it too.
func (f *Func) predates(v, region Value) bool { return v < region || f.Op(v).Is(Floating) }

// isUndef reports whether the builder may put any value in the place of v.
func (b *Builder) isUndef(v Value) bool { return b.Simplify && b.Func.Op(v) == OpUndef }

func (f *Func) holdsNoCode(s Span) bool {
	for v := s.First; v < s.End; v++ {
		if op := f.insts[v].Op; op != OpNop && !op.Is(Floating) {
			return false
		}
	}
	return true
}

// selectResults takes back an if whose arms only yield, and chooses its results with selects.
func (b *Builder) selectResults(r *openRegion, thenValues, elseValues []Value) []Value {
	insts := b.Func.insts
	cond := insts[r.start].args[0]
	insts[r.start], insts[r.lastExit], insts[r.lastExit+1] = Inst{}, Inst{}, Inst{}
	b.scope, b.holds = r.outerScope, r.outerHolds
	for i, v := range thenValues {
		thenValues[i] = b.Select(cond, v, elseValues[i])
	}
	return thenValues
}

func (f *Func) truncateArgs(v Value, n int) {
	var inline [inlineArgs]Value
	if n <= inlineArgs {
		copy(inline[:], f.Args(v)[:n])
		f.insts[v].args = inline
	}
	f.insts[v].nargs = uint16(n)
}

// Loop begins a loop and returns its parameters, which start as the given values. The slice
// is good until the builder next opens or closes a region.
func (b *Builder) Loop(inits ...Value) []Value {
	if b.unreachable {
		b.open(openRegion{loop: true})
		b.results = append(b.results[:0], inits...)
		return b.results
	}
	params := b.split(inits)
	b.open(openRegion{loop: true, start: b.push(b.withArgs(Inst{Op: OpLoop}, params))})
	for i, init := range params {
		params[i] = b.push(Inst{Op: OpParam, Type: b.Type(init), Imm: Imm(i)})
	}
	first := len(b.types)
	b.noteTypes(inits)
	b.join(params, b.types[first:])
	b.types = b.types[:first]
	return b.results
}

// Break leaves the innermost loop, and gives it its results.
func (b *Builder) Break(results ...Value) {
	if !b.unreachable {
		r := b.innermostLoop()
		r.lastExit = b.jump(OpBreak, r.start, r.lastExit, results)
	}
}

// BreakIf is Break where a condition holds.
func (b *Builder) BreakIf(cond Value, results ...Value) {
	b.If(cond)
	b.Break(results...)
	b.Else()
	b.EndIf()
}

// Continue starts the next iteration of the innermost loop, with the given parameters.
func (b *Builder) Continue(params ...Value) {
	if !b.unreachable {
		r := b.innermostLoop()
		r.lastContinue = b.jump(OpContinue, r.start, r.lastContinue, params)
	}
}

func (c *control) innermostLoop() *openRegion {
	i := len(c.regions) - 1
	for !c.regions[i].loop {
		i--
	}
	return &c.regions[i]
}

// EndLoop ends a loop, whose body must have ended in a jump, and returns its results, which
// have the given types. The slice is good until the builder next opens or closes a region.
func (b *Builder) EndLoop(types ...Type) []Value {
	r := b.innermost()
	if b.isStraight(r) {
		return b.dissolve(r, types)
	}
	if r.start != None {
		b.holds &^= HasJumps
		b.closeRegion(r, OpEndLoop, r.lastContinue)
	}
	if r.lastExit == None {
		b.results = b.results[:0]
		for _, t := range types {
			b.results = append(b.results, b.Undef(t))
		}
	} else {
		b.scalars = b.scalars[:0]
		for i, v := range b.Func.Args(r.lastExit) {
			b.scalars = append(b.scalars, b.push(Inst{Op: OpResult, Type: b.Type(v), Imm: Imm(i)}))
		}
		b.join(b.scalars, types)
	}
	b.pop()
	return b.results
}

// isStraight reports whether a loop has no parameters, and no jump but a break that ends its body.
func (b *Builder) isStraight(r *openRegion) bool {
	f := b.Func
	return r.lastExit != None && r.lastContinue == None && f.secondLink(r.lastExit) == None &&
		f.insts[r.start].nargs == 0 && f.Exit(Span{r.start, f.End()}) == r.lastExit
}

// dissolve takes back the markers of a straight loop, whose body stays where it is.
func (b *Builder) dissolve(r *openRegion, types []Type) []Value {
	b.scalars = append(b.scalars[:0], b.Func.Args(r.lastExit)...)
	b.Func.insts[r.start], b.Func.insts[r.lastExit] = Inst{}, Inst{}
	b.closed[b.scope] = true // later code will not share its values until the next rewrite
	b.scope, b.holds, b.unreachable = r.outerScope, r.outerHolds|b.holds&^HasJumps, false
	b.join(b.scalars, types)
	b.pop()
	return b.results
}

// Return leaves the function. Every function must end in one, reachable or not.
func (b *Builder) Return(result ...Value) {
	if !b.unreachable {
		b.push(b.withArgs(Inst{Op: OpReturn}, result))
		b.unreachable = true
	}
}

func (b *Builder) jump(op Op, loop, previous Value, args []Value) Value {
	v := b.exit(op, loop, previous, b.split(args))
	b.holds |= HasJumps
	b.unreachable = true
	return v
}

func (b *Builder) exit(op Op, region, previous Value, args []Value) Value {
	return b.push(b.withArgs(Inst{Op: op, Imm: links(region, previous)}, args))
}

func (b *Builder) noteTypes(values []Value) {
	for _, v := range values {
		b.types = append(b.types, b.Type(v))
	}
}

// split returns values as a region carries them, lane by lane if the builder scalarizes.
func (b *Builder) split(values []Value) []Value {
	b.scalars = b.scalars[:0]
	for _, v := range values {
		if !b.Scalarize {
			b.scalars = append(b.scalars, v)
			continue
		}
		for i := range b.Type(v).Lanes() {
			b.scalars = append(b.scalars, b.Extract(v, i))
		}
	}
	return b.scalars
}

// join undoes split, into b.results.
func (b *Builder) join(carried []Value, types []Type) {
	b.results = slices.Grow(b.results[:0], len(types))
	for _, t := range types {
		n := 1
		if b.Scalarize {
			n = t.Lanes()
		}
		b.results = append(b.results, b.Vec(carried[:n]...))
		carried = carried[n:]
	}
}

// Either builds an if whose arms give a value of a type, which may be void.
func (b *Builder) Either(cond Value, t Type, then, otherwise func() Value) Value {
	results := pick.Bit[int](t != Void)
	b.If(cond)
	b.Else([]Value{then()}[:results]...)
	return append(b.EndIf([]Value{otherwise()}[:results]...), None)[0]
}
