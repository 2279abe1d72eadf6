package sim

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

const allLanes isa.Mask = 15

type register struct {
	lanes   gpu.Vec4
	written isa.Mask
}

// An invocation is one vertex or pixel.
type invocation struct {
	temps          [abi.MaxTemps]register
	address        register
	next           int // instruction
	killed, helper bool
}

func (m *machine) spawn(self *invocation) *invocation {
	clear(self.temps[:m.Temps])
	self.address, self.next, self.killed, self.helper = register{}, 0, false, false
	return self
}

func (v *invocation) output(p abi.Port) (value gpu.Vec4) {
	r := &v.temps[p.Reg]
	for lane := range value {
		if (p.Mask & r.written).Has(lane) {
			value[lane] = r.lanes[lane]
		}
	}
	return value
}

// run executes a thread of invocations in step, to their end or past a barrier. Those that are furthest behind go first, so they meet again after a branch.
func (m *machine) run(group []invocation, charged bool) error {
	var results [threadSize]register
	m.thread = group
	for steps := 1; ; steps++ {
		at := len(m.program)
		for i := range group {
			at = min(at, group[i].next)
		}
		if steps%1024 == 0 || charged && (at == len(m.program) || m.program[at].Op == isa.Barrier) {
			if err := m.env.Spend((steps-1)%1024 + 1); err != nil {
				return err
			}
		}
		if at == len(m.program) {
			return nil
		}
		in := &m.program[at]
		for i := range group {
			if group[i].next == at {
				results[i] = m.evaluate(in, i)
			}
		}
		for i := range group {
			if self := &group[i]; self.next == at {
				m.retire(in, self, &results[i])
			}
		}
		if m.Err != nil {
			return fmt.Errorf("%s instruction %d, %s: %w", m.Stage, at, in, m.Err)
		}
		if in.Op == isa.Barrier {
			return nil
		}
	}
}

// retire writes an instruction's result, or acts on its condition.
func (m *machine) retire(in *isa.Inst, self *invocation, result *register) {
	self.next++
	to := &self.address
	switch holds := result.lanes[0] != 0; {
	case in.Op.Stores():
		return
	case in.Op == isa.TexKill:
		self.killed = self.killed || holds
	case in.Op == isa.Branch && holds:
		// A killed pixel goes on for its neighbours' derivatives, but must not keep a loop turning.
		if backward := int(in.Target) < self.next; backward && self.killed {
			self.next = len(m.program)
		} else {
			self.next = int(in.Target)
		}
	case in.Dst.Used:
		to = m.temp(self, int(in.Dst.Reg), in.Dst.Index)
	}
	for lane := range to.lanes {
		if in.Dst.Mask.Has(lane) {
			to.lanes[lane] = result.lanes[lane]
		}
	}
	to.written = to.written&^in.Dst.Mask | result.written&in.Dst.Mask
}

// index adds a lane of the address register to the number of a register in a file.
func (m *machine) index(self *invocation, reg int, by isa.Index, size int) int {
	if by == isa.Direct {
		return reg
	}
	lane := int(by-isa.PlusX) % 4
	if reg += int(int32(self.address.lanes[lane])); !self.address.written.Has(lane) || reg < 0 || reg >= size {
		m.Failf("the address register is unwritten, or leads outside the file")
		return 0
	}
	return reg
}

func (m *machine) temp(self *invocation, reg int, by isa.Index) *register {
	return &self.temps[m.index(self, reg, by, m.Temps)]
}

// read returns a source after its swizzle and its modifiers.
func (m *machine) read(in *isa.Inst, slot int, self *invocation) (value register) {
	s, from := &in.Src[slot], register{written: allLanes}
	switch {
	case !s.Used:
		return from
	case s.File == isa.Immediate:

		return splat(s.Word())
	case s.File == isa.Temp:
		from = *m.temp(self, int(s.Reg), s.Index)
	case s.File == isa.Uniform:
		from.lanes = m.uniforms[m.index(self, int(s.Reg), s.Index, len(m.uniforms))]
	default:
		from = register{m.facing, 1}
	}
	for lane := range value.lanes {
		picked := s.Swizzle.Lane(lane)
		value.lanes[lane] = from.lanes[picked]
		value.written |= from.written >> picked & 1 << lane
		if s.Abs || s.Neg {
			value.lanes[lane] = modify(value.lanes[lane], s, in.Type == isa.F32 || in.Op == isa.F2I)
		}
	}
	return value
}

// need fails unless some lanes of the sources have been written.
func (m *machine) need(self *invocation, lanes isa.Mask, sources ...*register) {
	for _, r := range sources {
		if lanes&^r.written != 0 && !m.env.ReadsUndefined && !self.killed {
			m.Failf("it uses a lane that nothing has written")
		}
	}
}

func splat(word uint32) register { return register{gpu.Vec4{word, word, word, word}, allLanes} }

// evaluate returns what an instruction gives one invocation. A condition's outcome is in the first lane.
func (m *machine) evaluate(in *isa.Inst, i int) (result register) {
	self := &m.thread[i]
	a, b, c := m.read(in, 0, self), m.read(in, 1, self), m.read(in, 2, self)
	switch shape := in.Op.Info().Shape; {
	case in.Op == isa.Mov || in.Op == isa.MovAddress:
		result = c
	case in.Op == isa.Dsx || in.Op == isa.Dsy:
		m.need(self, in.Dst.Mask, &a)
		result = register{gpu.Floats(m.derivative(in, int(in.Op-isa.Dsx))), allLanes}
	case in.Op == isa.Select || in.Op == isa.Cmp || in.Op == isa.Set:
		result = m.choose(in, self, &a, &b, &c)
	case shape == isa.PerLane:
		m.need(self, in.Dst.Mask, &a, &b, &c)
		result.written = allLanes
		for lane := range result.lanes {
			if in.Dst.Mask.Has(lane) {
				result.lanes[lane] = compute(in, a.lanes[lane], b.lanes[lane], c.lanes[lane])
			}
		}
	case shape == isa.Dot:
		m.need(self, 1<<in.Op.DotLanes()-1, &a, &b)
		result = splat(dot(a.lanes[:in.Op.DotLanes()], b.lanes[:]))
	case shape == isa.Texture:
		result = m.sample(in, i, &a, &b, &c)
	case shape.ReachesMemory():
		m.need(self, 1, &a, &b)
		result = register{m.access(in, self, a.lanes, b.lanes, &c), allLanes}
	default:
		m.need(self, 1, &a, &b, &c)
		result = m.fromFirstLanes(in, a.lanes[0], b.lanes[0], c.lanes[0])
	}
	for lane := 0; in.Saturate && lane < len(result.lanes); lane++ {
		result.lanes[lane] = saturate(result.lanes[lane])
	}
	return result
}

func (m *machine) fromFirstLanes(in *isa.Inst, a, b, c uint32) register {
	switch in.Op.Info().Shape {
	case isa.Control:
		return splat(oneIf(holds(in, a, b)))
	case isa.Paired: // Neither factor alone is the answer.
		doubled := 2 * float(compute(in, a, b, c))
		return register{gpu.Floats([4]float32{doubled, 0.5, doubled, 0.5}), allLanes}
	}
	return splat(compute(in, a, b, c))
}

func (m *machine) choose(in *isa.Inst, self *invocation, a, b, c *register) (result register) {
	if m.need(self, in.Dst.Mask, a); in.Cond.IsBinary() {
		m.need(self, in.Dst.Mask, b)
	}
	zero, one := splat(0), splat(oneIf(true))
	yes, no := b, c
	switch in.Op {
	case isa.Cmp:
		yes, no = c, &zero
	case isa.Set:
		yes, no = &one, &zero
	}
	for lane := range result.lanes {
		from := no
		if holds(in, a.lanes[lane], b.lanes[lane]) {
			from = yes
		}
		result.lanes[lane], result.written = from.lanes[lane], result.written|from.written&(1<<lane)
	}
	return result
}

// derivative returns the change in the first source along the quad's first row (axis 0) or column.
func (m *machine) derivative(in *isa.Inst, axis int) (d [4]float32) {
	if m.Stage != ir.Fragment {
		return d
	}
	before, after := m.read(in, 0, &m.thread[0]), m.read(in, 0, &m.thread[1<<axis])
	for lane := range d {
		d[lane] = after.lanes.Float(lane) - before.lanes.Float(lane)
	}
	return d
}

func (m *machine) sample(in *isa.Inst, pixel int, a, b, c *register) (result register) {
	unit := int(in.Sampler) - abi.FirstSampler(m.Stage)
	if unit < 0 || unit >= len(m.Samplers) {
		m.Failf("nothing is bound to the sampler")
		return result
	}
	texture, self := m.env.Resources.At(m.Samplers[unit].Texture).Texture, &m.thread[pixel]
	m.need(self, 1, a, b, c)
	if texture != nil {
		axes := isa.Mask(1)<<texture.Dim.Coords() - 1
		if m.need(self, axes, a); in.Op == isa.TexGrad {
			m.need(self, axes, b, c)
		}
		if texture.Arrayed {
			m.need(self, axes+1, a)
		}
	}
	var texel gpu.Vec4
	switch {
	case m.Samplers[unit].Target:
		if at := (gpu.Vec4{uint32(m.quad.X) + uint32(pixel&1), uint32(m.quad.Y) + uint32(pixel>>1)}); in.Op != isa.TexFetch ||
			a.lanes[0] != at[0] || a.lanes[1] != at[1] {
			m.Failf("the render target can be fetched only at the pixel's own place")
		}
		texel = m.quad.Behind[pixel]
	case in.Op == isa.TexFetch:
		texel = texture.Fetch(gpu.Coord{int32(a.lanes[0]), int32(a.lanes[1]), int32(a.lanes[2])}, int32(b.lanes.Float(0)), 0)
	case in.Op == isa.TexGather:
		l := gpu.Lookup{Coord: a.lanes.Floats(), Compares: in.Src[2].Used, Reference: c.lanes.Float(0)}
		texel = texture.Normalized().Gather(m.env.Resources.At(m.Samplers[unit].Sampler).Sampler, &l, int(b.lanes[0]%4))
	default:
		l := gpu.Lookup{Coord: a.lanes.Floats(), HasGradients: in.Op != isa.TexLod}
		ddx, ddy := b.lanes.Floats(), c.lanes.Floats()
		if in.Op != isa.TexGrad {
			l.Lod, l.Compares, l.Reference = b.lanes.Float(0), in.Src[2].Used, c.lanes.Float(0)
			ddx, ddy = m.derivative(in, 0), m.derivative(in, 1)
		}
		l.Ddx, l.Ddy = [3]float32(ddx[:]), [3]float32(ddy[:])
		texel = texture.Normalized().Sample(m.env.Resources.At(m.Samplers[unit].Sampler).Sampler, &l)
	}
	for lane := range result.lanes {
		result.lanes[lane] = texel[in.Texel.Lane(lane)]
	}
	result.written = allLanes
	return result
}
