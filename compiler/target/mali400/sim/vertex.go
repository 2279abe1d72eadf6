package sim

import (
	"fmt"
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
)

// A scalar is a value in the vertex processor. What the steps of a function hand one another is not
// documented, so here each holds the function's argument, and is of use to the next step alone.
type scalar struct {
	x    float32
	form form
	of   gp.ComplexOp // the function that an estimate is for
}

type form uint8

const (
	unwritten form = iota
	number
	prepared // for exp2
	estimate
	refinement
	unfinished // a logarithm
)

func numberOf(x float32) scalar {
	return scalar{x: math.Float32frombits(ir.FlushDenormal(math.Float32bits(x))), form: number}
}

type vertexProcessor struct {
	core
	program []gp.Inst

	vertex    *gpu.Vertex
	regs      [gp.NumRegs][4]scalar
	results   [3][gp.NoUnit]scalar // by age
	port0     [2][4]scalar         // likewise
	addresses [gp.NumAddresses]scalar
	clock     int
	arrives   [][4]int // when each temporary can be read
}

func (p *vertexProcessor) load(code []byte, state *abi.State) (err error) {
	if p.State = state; len(state.Varyings) > 1+abi.MaxVaryings {
		return errLimits
	}
	if p.program, err = gp.Decode(code); err != nil {
		return err
	}
	return gp.Check(p.program)
}

// ShadeVertices implements [gpu.Executor].
func (p *vertexProcessor) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	p.begin(env)
	if p.arrives == nil {
		p.arrives = make([][4]int, len(p.uniforms))
	}
	for i := range vertices {
		p.vertex, p.regs, p.addresses = &vertices[i], [gp.NumRegs][4]scalar{}, [gp.NumAddresses]scalar{}
		if err := p.run(i%4 == 0); err != nil { // the budget counts threads of four
			return err
		}
		if position := &p.vertex.Out[ir.SlotPosition]; *position != (gpu.Vec4{}) {
			*position = gpu.Floats(unproject(position.Floats()))
		}
	}
	return nil
}

// unproject takes a position from the window back to clip space.
func unproject(window [4]float32) (clip [4]float32) {
	w := 1 / float64(window[3])
	for axis, scale := range viewportScale {
		clip[axis] = float32((float64(window[axis]) - float64(viewportOffset[axis])) / float64(scale) * w)
	}
	clip[3] = float32(w)
	return clip
}

func (p *vertexProcessor) run(charged bool) error {
	p.clock += gp.TemporaryLatency
	steps := 0
	for at := 0; at < len(p.program); {
		in := &p.program[at]
		if p.step(in); p.Err != nil {
			return fmt.Errorf("vertex instruction %s: %w", in.Format(at, &p.program[max(at-1, 0)]), p.Err)
		}
		if at++; in.Branch && p.number(p.results[0][gp.Pass]) != 0 {
			at = int(in.Target)
		}
		if steps++; steps == spendInterval || at == len(p.program) && charged {
			if err := p.env.Spend(steps); err != nil {
				return err
			}
			steps = 0
		}
	}
	return p.Err
}

// number returns what a scalar holds, for arithmetic.
func (p *vertexProcessor) number(s scalar) float32 {
	if s.form == unwritten {
		p.failUnwritten()
	} else if s.form != number {
		p.Failf("it computes with a step of a function")
	}
	return s.x
}

func (p *vertexProcessor) step(in *gp.Inst) {
	p.clock++
	p.results[2], p.results[1], p.port0[1], p.port0[0] = p.results[1], p.results[0], p.port0[0], p.regs[in.Port[0]]
	if in.Attribute {
		p.port0[0] = p.attribute(int(in.Port[0]))
	}
	var operands [gp.NoUnit][2]scalar
	for u := range gp.NoUnit {
		for i, s := range in.Operands(u) {
			operands[u][i] = p.read(in, s, i == 1)
		}
	}
	for u := range gp.NoUnit {
		if in.Makes(u) {
			p.results[0][u] = p.compute(in, u, &operands)
		}
	}
	for lane := range 4 {
		if s := &in.Stores[lane/2]; s.From[lane%2] != gp.NoUnit {
			p.store(s, lane, p.results[0][s.From[lane%2]])
		}
	}
}

func (p *vertexProcessor) attribute(index int) (lanes [4]scalar) {
	for lane := 0; lane < len(lanes) && index < len(p.Attributes); lane++ {
		a := p.Attributes[index]
		lanes[lane] = scalar{x: converted(p.vertex.In[a.Slot][lane], a.Integer), form: number}
	}
	return lanes
}

func (p *vertexProcessor) read(in *gp.Inst, s gp.Src, second bool) scalar {
	switch lane := s % 4; s - lane {
	case gp.Port0:
		return p.port0[0][lane]
	case gp.LastPort0:
		return p.port0[1][lane]
	case gp.Port1:
		return p.regs[in.Port[1]][lane]
	case gp.Row:
		row := int(in.Row)
		if in.Offset != gp.Direct {
			row += int(p.number(p.addresses[in.Offset-1]))
		} else if row >= len(p.uniforms) || p.Uniforms[row][lane].Kind == abi.Unused {
			return scalar{}
		}
		if row < 0 || row >= len(p.uniforms) {
			return numberOf(0)
		}
		if p.arrives[row][lane] > p.clock {
			p.Failf("it reads a temporary that is still being written")
		}
		return scalar{x: p.uniforms[row][lane], form: number}
	}
	u, age := s.Maker(second)
	if age == 0 {
		return scalar{}
	}
	return p.results[age][u]
}

func negatedIf(negated bool, x float32) float32 {
	if negated {
		return -x
	}
	return x
}

func (p *vertexProcessor) compute(in *gp.Inst, u gp.Unit, operands *[gp.NoUnit][2]scalar) scalar {
	a, b, identity := operands[u][0], operands[u][1], in.Src[u][1] == gp.Identity
	switch {
	case u == gp.Pass:
		return p.pass(in.PassOp, a)
	case u == gp.Complex:
		return p.complex(in.ComplexOp, a)
	case u <= gp.Add1 && identity && in.AddOp == gp.Add && in.Neg[u] == [2]bool{false, true}:
		return a
	case u <= gp.Add1:
		if identity || len(in.Operands(u)) == 1 {
			b = numberOf(0)
		}
		return numberOf(add(in.AddOp, negatedIf(in.Neg[u][0], p.number(a)), negatedIf(in.Neg[u][1], p.number(b))))
	case in.MulOp == gp.Select:
		if p.number(b) != 0 {
			return operands[gp.Mul1][0]
		}
		return a
	case in.MulOp == gp.Finish:
		return p.finish(a, b, operands[gp.Mul1][0], operands[gp.Mul1][1])
	case in.MulOp == gp.Refine && u == gp.Mul0:
		if !isSame(a, b) {
			p.Failf("a refinement needs one operand twice")
		}
		return scalar{x: a.x, form: refinement}
	case identity && !in.Neg[u][0]:
		return a
	case identity:
		b = numberOf(1)
	}
	return numberOf(negatedIf(in.Neg[u][0], p.number(a)*p.number(b)))
}

func isSame(a, b scalar) bool { return math.Float32bits(a.x) == math.Float32bits(b.x) }

func add(op gp.AddOp, x, y float32) float32 {
	switch op {
	case gp.Add:
		return x + y
	case gp.Ge:
		return pick.Bit[float32](x >= y)
	case gp.Lt:
		return pick.Bit[float32](x < y)
	}
	return evaluate([...]ir.Op{gp.Floor: ir.OpFFloor, gp.Sign: ir.OpFSign, gp.Min: ir.OpFMin, gp.Max: ir.OpFMax}[op], x, y)
}

func (p *vertexProcessor) pass(op gp.PassOp, a scalar) scalar {
	switch op {
	case gp.BeforeExp2:
		return scalar{x: p.number(a), form: prepared}
	case gp.AfterLog2:
		if a.form != unfinished {
			p.Failf("there is no logarithm to finish")
		}
		return numberOf(a.x)
	}
	return a
}

func (p *vertexProcessor) complex(op gp.ComplexOp, a scalar) scalar {
	switch {
	case op >= gp.SetAddress:
		p.addresses[op-gp.SetAddress] = a
	case op == gp.Exp2:
		if a.form != prepared {
			p.Failf("the exponent has not been prepared")
		}
		return scalar{a.x, estimate, op}
	case op < gp.ComplexMove:
		return scalar{p.number(a), estimate, op}
	}
	return a
}

func (p *vertexProcessor) finish(first, refined, again, x scalar) scalar {
	if first.form != estimate || again.form != estimate || refined.form != refinement || !isSame(first, x) || !isSame(again, x) || !isSame(refined, x) {
		p.Failf("the steps of a function do not belong together")
		return scalar{}
	}
	result := numberOf(evaluate([...]ir.Op{gp.Exp2: ir.OpFExp2, gp.Log2: ir.OpFLog2, gp.Rsqrt: ir.OpFRsq, gp.Rcp: ir.OpFRcp}[first.of], x.x, 0))
	if first.of == gp.Log2 {
		result.form = unfinished
	}
	return result
}

func (p *vertexProcessor) store(s *gp.Store, lane int, value scalar) {
	switch {
	case !s.Temporary && !s.Varying:
		p.regs[s.Index][lane] = value
	case value.form > number:
		p.Failf("it stores a step of a function")
	case s.Temporary:
		row := int(p.number(p.results[0][gp.Complex]))
		if row < 0 || row >= len(p.uniforms) || p.Uniforms[row][lane].Kind != abi.Temporary {
			p.Failf("it stores outside the temporaries")
			return
		}
		p.uniforms[row][lane], p.arrives[row][lane] = value.x, p.clock+gp.TemporaryLatency
	case int(s.Index) >= len(p.Varyings):
		p.Failf("there is no such varying")
	default:
		p.vertex.Out[p.Varyings[s.Index]][lane] = math.Float32bits(value.x)
	}
}
