package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

const allLanes pp.Mask = 15

type vector struct {
	lanes     [4]float32
	unwritten pp.Mask
}

// A pixel is one invocation.
type pixel struct {
	regs     [pp.Loaded + 1]vector
	coords   vector    // what the varying unit read, which is not rounded
	products [2]vector // of the vector and the scalar multiplier
	stack    []vector
	next     int // instruction
	killed   bool
}

// A step is an instruction, with what has been worked out about it in advance.
type step struct {
	pp.Inst
	target            int
	halves, unrounded [2][4]float32 // its constants
}

type pixelProcessor struct {
	core
	program []step
	wide    bool // nothing is rounded to halves

	setup  *gpu.Setup
	quad   *gpu.Quad
	pixels [4]pixel
}

func (p *pixelProcessor) load(code []byte, state *abi.State) error {
	p.State = state
	if len(state.Varyings) > abi.MaxVaryings || slices.ContainsFunc(state.Outputs, func(o abi.Output) bool { return o.Reg >= pp.NumRegs }) {
		return errLimits
	}
	program, err := pp.Decode(code)
	if err != nil {
		return err
	}
	starts, unrounded := pp.Starts(program, nil), state.Unrounded
	for i, in := range program {
		s := step{Inst: in}
		s.target, _ = slices.BinarySearch(starts, starts[i]+int(in.Branch.Offset))
		for k, halves := range in.Const {
			for lane, half := range halves {
				s.halves[k][lane] = float32(ir.DecodeFloat(uint64(half), 16))
			}
			if s.unrounded[k] = s.halves[k]; len(unrounded) == 0 || !in.Units.Has(pp.UnitConst0+pp.Unit(k)) {
				continue
			}
			s.unrounded[k], unrounded = unrounded[0], unrounded[1:]
			if !slices.EqualFunc(halves[:], s.unrounded[k][:], func(half uint16, x float32) bool { return half == abi.Half(x) }) {
				return errors.New("the unrounded constants are not those of the code")
			}
		}
		p.program = append(p.program, s)
	}
	return pp.Check(program)
}

// round gives the nearest half float.
func (p *pixelProcessor) round(x float32) float32 {
	const dropped = 1<<13 - 1
	bits := math.Float32bits(x)
	sign, size := bits&(1<<31), math.Float32frombits(bits&^(1<<31))
	switch {
	case p.wide:
		return numberOf(x).x
	case size < 0x1p-14: // An addition leaves just the digits of a denormal.
		size = float32(size+0.5) - 0.5
	case size < 65520:
		return math.Float32frombits((bits + dropped/2 + bits>>13&1) &^ dropped)
	default:
		size *= float32(math.Inf(1))
	}
	return math.Float32frombits(sign | math.Float32bits(size))
}

func (p *pixelProcessor) rounded(lanes [4]float32) (v vector) {
	for i, x := range lanes {
		v.lanes[i] = p.round(x)
	}
	return v
}

// ShadeQuads implements [gpu.Executor].
func (p *pixelProcessor) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	p.begin(env)
	for i := 0; i < 4*len(p.uniforms) && !p.wide; i++ {
		word := &p.uniforms[i/4][i%4]
		*word = float32(ir.DecodeFloat(uint64(abi.Half(*word)), 16))
	}
	for i := range quads {
		p.setup, p.quad = setup, &quads[i]
		for k := range p.pixels {
			self := &p.pixels[k]
			*self = pixel{stack: reuse.Zeroed(self.stack, p.StackRows)}
			for reg := range pp.NumRegs {
				self.regs[reg].unwritten = allLanes
			}
		}
		if err := p.run(); err != nil {
			return err
		}
		for k := range p.pixels {
			p.finish(&p.pixels[k], &p.quad.Out[k])
		}
	}
	return nil
}

func (p *pixelProcessor) finish(self *pixel, out *gpu.Fragment) {
	out.Discarded = self.killed
	for _, o := range p.Outputs {
		value, to := &self.regs[o.Reg], out.Output(o.Slot)
		for lane, x := range value.lanes {
			if to[lane] = 0; (o.Mask &^ value.unwritten).Has(lane) {
				to[lane] = math.Float32bits(x)
			}
		}
	}
}

// run executes a quad. The pixels that are furthest behind go first, so they meet again after a branch.
func (p *pixelProcessor) run() error {
	for steps := 0; ; steps++ {
		at, active := len(p.program), pp.Mask(0)
		for k := range p.pixels {
			if next := p.pixels[k].next; next < at {
				at, active = next, 1<<k
			} else if next == at {
				active |= 1 << k
			}
		}
		if steps == spendInterval || at == len(p.program) {
			if err := p.env.Spend(steps); err != nil || at == len(p.program) {
				return err
			}
			steps = 0
		}
		if p.step(&p.program[at], active); p.Err != nil {
			return fmt.Errorf("fragment instruction %d, %s: %w", at, &p.program[at].Inst, p.Err)
		}
	}
}

// step takes some pixels down the pipeline together, a stage at a time.
func (p *pixelProcessor) step(in *step, active pp.Mask) {
	each := func(u pp.Unit, do func(self *pixel, k int)) {
		for k := 0; k < len(p.pixels) && in.Units.Has(u); k++ {
			if active.Has(k) {
				do(&p.pixels[k], k)
			}
		}
	}
	constants := &in.halves
	if p.wide {
		constants = &in.unrounded
	}
	for k := range p.pixels {
		if self := &p.pixels[k]; active.Has(k) {
			self.regs[pp.Const0].lanes, self.regs[pp.Const1].lanes = constants[0], constants[1]
			if self.next++; in.Stop {
				self.next = len(p.program)
			}
		}
	}
	each(pp.UnitVarying, func(self *pixel, k int) {
		if self.coords = p.interpolate(&in.Varying, k); in.Varying.Dst.Reg != pp.Nowhere {
			value := p.rounded(self.coords.lanes)
			value.unwritten = self.coords.unwritten
			self.write(in.Varying.Dst, &value)
		}
	})
	each(pp.UnitSampler, func(self *pixel, k int) { self.regs[pp.Texel] = p.sample(&in.Sampler, k) })
	each(pp.UnitLoad, func(self *pixel, _ int) { self.regs[pp.Loaded] = p.fetch(self, &in.Load) })
	for first := pp.VectorMul; first <= pp.UnitCombine; first += 2 {
		var results [2][4]vector
		end := min(first+2, pp.UnitStore)
		for u := first; u < end; u++ {
			each(u, func(_ *pixel, k int) { results[u-first][k] = p.compute(in.At(u), u, k) })
		}
		for u := first; u < end; u++ {
			each(u, func(self *pixel, k int) {
				if self.write(in.At(u).Dst, &results[u-first][k]); first == pp.VectorMul {
					self.products[u-first] = results[u-first][k]
				}
			})
		}
	}
	each(pp.UnitStore, func(self *pixel, k int) { p.store(&in.Store, self, k) })
	each(pp.UnitBranch, func(self *pixel, _ int) { p.branch(in, self) })
}

func (x *pixel) write(to pp.Dst, value *vector) {
	reg := &x.regs[to.Reg]
	for lane := range reg.lanes {
		if to.Mask.Has(lane) {
			reg.lanes[lane] = value.lanes[lane]
		}
	}
	reg.unwritten = reg.unwritten&^to.Mask | value.unwritten&to.Mask
}

// as returns the vector after a source's swizzle and modifiers.
func (v *vector) as(s pp.Src) vector {
	keep, flip := ^(pick.Bit[uint32](s.Abs) << 31), pick.Bit[uint32](s.Neg)<<31
	x, y, z, w := s.Swizzle.Lane(0), s.Swizzle.Lane(1), s.Swizzle.Lane(2), s.Swizzle.Lane(3)
	lane := func(i int) float32 { return math.Float32frombits(math.Float32bits(v.lanes[i])&keep ^ flip) }
	return vector{[4]float32{lane(x), lane(y), lane(z), lane(w)}, v.unwritten>>x&1 | v.unwritten>>y&1<<1 | v.unwritten>>z&1<<2 | v.unwritten>>w&1<<3}
}

func (x *pixel) read(s pp.Src) vector { return x.regs[s.Reg].as(s) }

// scalar reads a lane that must have been written.
func (p *pixelProcessor) scalar(self *pixel, s pp.Src) float32 {
	value := self.read(s)
	if value.unwritten != 0 {
		p.failUnwritten()
	}
	return value.lanes[0]
}

func (p *pixelProcessor) branch(in *step, self *pixel) {
	b, order := &in.Branch, pp.Always
	if b.Discard {
		self.killed, self.next = true, len(p.program)
		return
	}
	if b.Cond != pp.Always {
		x, y := p.scalar(self, b.Src[0]), p.scalar(self, b.Src[1])
		order = pick.Bit[pp.Cond](x > y)*pp.Greater | pick.Bit[pp.Cond](x == y)*pp.Equal | pick.Bit[pp.Cond](x < y)*pp.Less
	}
	if b.Cond&order != 0 {
		self.next = in.target
	}
}
