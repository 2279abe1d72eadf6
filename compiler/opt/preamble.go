package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Preamble divides a scalar shader between code that runs once a draw, and the body that reads
// the results as uniforms. It changes nothing: a back end walks the function once for each part.
// It keeps its memory between functions.
//
// A forward sweep finds what depends only on uniforms, and what each such value saves: its own
// cost, and its share of its operands'. A backward sweep then stores the values that the body
// wants and that are worth a place, and leaves the others to the body.
type Preamble struct {
	// Stored lists the results, in program order.
	Stored []ir.Value
	values []preambleValue
}

type preambleValue struct {
	saving   float32
	constant bool // throughout the draw
	copied   bool // the body needs it in a register, whoever computes it
	place    Place
}

// A Place is the set of the parts of a shader in which an instruction runs.
type Place uint8

// The places.
const (
	InBody Place = 1 << iota
	InPreamble
	Stored // by the preamble, for the body
)

// A PreambleTarget prices instructions.
type PreambleTarget interface {
	// Cost returns the slots that an instruction takes, which for a modifier or a uniform that is
	// at hand is 0.
	Cost(in *ir.Inst) int
}

// Place returns where an instruction runs. That is nowhere if it is dead.
func (p *Preamble) Place(v ir.Value) Place { return p.values[v].place }

// Plan divides a function, with room for so many results.
func (p *Preamble) Plan(f *ir.Func, target PreambleTarget, room int) {
	uses := f.Uses()
	p.values = reuse.Zeroed(p.values, int(f.End()))
	p.values[ir.None].constant = true
	for v := ir.Value(1); v < f.End(); v++ {
		if uses.Live(v) || f.Op(v) == ir.OpYield {
			p.weigh(f, uses, target, v)
		}
	}
	p.divide(f, uses, target, room)
}

func (p *Preamble) weigh(f *ir.Func, uses *ir.Uses, target PreambleTarget, v ir.Value) {
	in, value := f.Inst(v), &p.values[v]
	switch {
	case in.Op.Is(ir.Floating):
		value.constant = true
		return
	case in.Op == ir.OpLoadMem && in.Imm.Access().Mode.IsReadOnly(), in.Op == ir.OpSwizzle, in.Op.Is(ir.PerLane):
	case in.Op == ir.OpVec, isSafeLookup(f, v):
		for _, arg := range f.Args(v) {
			p.values[arg].copied = p.values[arg].copied || in.Op == ir.OpVec
		}
	case in.Op != ir.OpIf && in.Op != ir.OpDiscard:
		for _, arg := range f.Args(v) {
			p.values[arg].copied = true
		}
		return
	default:
		return
	}
	var saving float32
	for _, arg := range f.Args(v) {
		if !p.values[arg].constant {
			return
		}
		if share := p.values[arg].saving; share > 0 {
			saving += share / float32(uses.Count(arg))
		}
	}
	value.constant, value.saving = true, saving+float32(target.Cost(in))
}

func (p *Preamble) divide(f *ir.Func, uses *ir.Uses, target PreambleTarget, room int) {
	count := 0
	for v := f.End() - 1; v > ir.None; v-- {
		in, value := f.Inst(v), &p.values[v]
		if !value.constant && uses.Live(v) || in.Op.Is(ir.Structural) {
			value.place = InBody
		}
		gain := value.saving
		if value.copied {
			gain--
		}
		if value.constant && value.place&InBody != 0 && gain > 0 && count < room && isStorable(in, target) {
			value.place, count = InPreamble|Stored, count+1
		}
		for _, arg := range f.Args(v) {
			if value.place != 0 && uses.Live(arg) {
				p.values[arg].place |= value.place &^ Stored
			}
		}
	}
	p.Stored = p.Stored[:0]
	for v := ir.None; len(p.Stored) < count; v++ {
		if p.values[v].place&Stored != 0 {
			p.Stored = append(p.Stored, v)
		}
	}
}

// isSafeLookup reports whether an instruction reads a texture that is surely bound, without derivatives.
func isSafeLookup(f *ir.Func, v ir.Value) bool {
	if op := f.Op(v); op < ir.OpTex || op > ir.OpTexSamples || op.Is(ir.Convergent) {
		return false
	}
	args := f.Args(v)
	return f.Op(args[ir.TexTexture]) == ir.OpConst && (args[ir.TexSampler] == ir.None || f.Op(args[ir.TexSampler]) == ir.OpConst)
}

// isStorable passes over modifiers, so that the value under them serves all its users.
func isStorable(in *ir.Inst, target PreambleTarget) bool {
	return in.Type.Lanes() == 1 && in.Type != ir.I16 && (in.Op == ir.OpSwizzle || target.Cost(in) > 0)
}
