package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// interpolate returns what the varying unit reads for a pixel.
func (p *pixelProcessor) interpolate(v *pp.Varying, k int) (value vector) {
	self := &p.pixels[k]
	switch {
	case v.Origin.ReadsRegister():
		value = self.read(v.Src)
	case v.Origin.ReadsVarying():
		index, lanes := int(v.Index), int(v.Lanes)+1
		if v.Src.Reg != pp.Nowhere {
			index += int(p.scalar(self, v.Src))
		}
		if first := index * lanes; first < 0 || first >= 4*len(p.Varyings) {
			p.Failf("there is no such varying")
		} else {
			value = p.varying(p.Varyings[first/4], first%4, lanes, k)
		}
	case v.Origin == pp.FromPoint:
		value = p.varying(ir.SlotPointCoord, 0, 2, k)
	case v.Origin == pp.FromFacing:
		value = vector{[4]float32{pick.Bit[float32](p.setup.FrontFacing)}, allLanes - 1}
	default:
		value.lanes = p.setup.FragCoord(p.quad, k)
		value.lanes[3] = 1 / value.lanes[3]
	}
	for lane, by := 0, v.Origin.Divisor(); lane < by; lane++ {
		value.lanes[lane], value.unwritten = value.lanes[lane]/value.lanes[by], value.unwritten|value.unwritten>>by&1<<lane
	}
	return value
}

func (p *pixelProcessor) varying(slot ir.Slot, first, lanes, k int) (value vector) {
	b1, b2 := p.setup.Barycentric(p.quad.Center(k), ir.Smooth)
	for lane := range lanes {
		value.lanes[lane] = math.Float32frombits(p.setup.Interpolate(slot, first+lane, b1, b2))
	}
	value.unwritten = allLanes << lanes & allLanes
	return value
}

// unfiltered is the sampler of a descriptor that reads single texels.
var unfiltered = gpu.Sampler{Mip: gpu.MipNearest, Wrap: [3]gpu.Wrap{gpu.ClampToEdge, gpu.ClampToEdge, gpu.ClampToEdge}}

func (p *pixelProcessor) sample(s *pp.Sampler, k int) vector {
	if int(s.Index) >= len(p.Samplers) {
		p.Failf("nothing is bound to the sampler")
		return vector{}
	}
	unit, self := p.Samplers[s.Index], &p.pixels[k]
	texture, sampler := p.env.Resources.At(unit.Texture).Texture, p.env.Resources.At(unit.Sampler).Sampler
	if unit.Nearest {
		texture, sampler = texture.Normalized(), &unfiltered
	}
	l := gpu.Lookup{HasGradients: !s.Explicit}
	for axis := 0; texture != nil && axis < texture.Dim.Coords(); axis++ {
		if self.coords.unwritten.Has(axis) {
			p.failUnwritten()
		}
		corner := p.pixels[0].coords.lanes[axis]
		l.Coord[axis], l.Ddx[axis], l.Ddy[axis] = self.coords.lanes[axis], p.pixels[1].coords.lanes[axis]-corner, p.pixels[2].coords.lanes[axis]-corner
	}
	if s.HasLod {
		l.Lod = p.scalar(self, s.Lod)
	}
	return p.rounded(texture.Sample(sampler, &l).Floats())
}

// locate returns the row and the first lane that an access reaches.
func (p *pixelProcessor) locate(self *pixel, a *pp.Access) (row, lane int) {
	index := int(a.Index)
	if a.HasOffset {
		index += int(p.scalar(self, a.Offset))
	}
	if index <<= a.LanesLog2; a.Stack {
		index += 4 * len(self.stack)
	}
	return index >> 2, index & 3
}

// fetch gives zeros for an index that is out of range.
func (p *pixelProcessor) fetch(self *pixel, a *pp.Access) (value vector) {
	row, first := p.locate(self, a)
	switch {
	case a.Stack && row >= 0 && row < len(self.stack):
		value = self.stack[row]
	case !a.Stack && row >= 0 && row < len(p.uniforms):
		value.lanes = p.uniforms[row]
	case !a.HasOffset:
		p.Failf("there is no such row")
	}
	value = value.as(pp.Src{Swizzle: pp.Identity >> (2 * first)})
	value.unwritten |= allLanes << (1 << a.LanesLog2) & allLanes
	return value
}

func (p *pixelProcessor) store(s *pp.Store, self *pixel, k int) {
	if s.ReadsTarget {
		self.regs[s.Target] = p.rounded(p.quad.Behind[k].Floats())
		return
	}
	row, first := p.locate(self, &s.Access)
	if row < 0 || row >= len(self.stack) {
		p.Failf("it stores outside the stack")
		return
	}
	from, to := &self.regs[s.Src.Reg], &self.stack[row]
	for i := range 1 << s.LanesLog2 {
		source, lane := (s.Src.Swizzle.Lane(0)+i)%4, first+i
		to.lanes[lane], to.unwritten = from.lanes[source], to.unwritten&^(1<<lane)|from.unwritten>>source&1<<lane
	}
}

// operand reads a source of an arithmetic unit, for a pixel.
func (p *pixelProcessor) operand(a *pp.ALU, u pp.Unit, i, k int) vector {
	if i == 0 && a.FromProduct {
		return p.pixels[k].products[u-pp.VectorAdd].as(a.Src[0])
	}
	return p.pixels[k].read(a.Src[i])
}

// compute returns the result of an arithmetic unit in every lane.
func (p *pixelProcessor) compute(a *pp.ALU, u pp.Unit, k int) (result vector) {
	x, y := p.operand(a, u, 0, k), vector{}
	if a.Op.Info().Sources > 1 {
		y = p.operand(a, u, 1, k)
	}
	result.unwritten = x.unwritten | y.unwritten
	width := pick.If(u.IsScalar(), 1, len(result.lanes)) // a scalar source is the same in every lane
	switch a.Op {
	case pp.Mov:
		result = x
	case pp.Sel:
		cond := &p.pixels[k].products[1]
		if result = x; cond.lanes[0] == 0 {
			result = y
		}
		if cond.unwritten != 0 {
			p.failUnwritten()
		}
	case pp.Sum3, pp.Sum4:
		sum := x.lanes[0] + x.lanes[1] + x.lanes[2]
		if a.Op == pp.Sum4 {
			sum += x.lanes[3]
		} else {
			x.unwritten &= 7
		}
		result = vector{[4]float32{sum, sum, sum, sum}, min(x.unwritten, 1) * allLanes}
	case pp.Ddx:
		x, y = p.operand(a, u, 0, 1), p.operand(a, u, 1, 0)
		fallthrough
	default:
		if a.Op == pp.Ddy {
			x, y = p.operand(a, u, 0, 0), p.operand(a, u, 1, 2)
		}
		for lane := range width {
			result.lanes[lane] = arithmetic(a.Op, x.lanes[lane], y.lanes[lane])
		}
	}
	if a.Op != pp.Mov && a.Op != pp.Sel && result.unwritten&a.Dst.Mask != 0 {
		p.failUnwritten()
	}
	for lane, x := range result.lanes[:width] {
		result.lanes[lane] = modified(p.round(x), a.Modifier)
	}
	if first := result.lanes[0]; width == 1 {
		result.lanes = [4]float32{first, first, first, first}
	}
	return result
}

var equivalents = [pp.NumOps]ir.Op{
	pp.Min: ir.OpFMin, pp.Max: ir.OpFMax, pp.Floor: ir.OpFFloor, pp.Ceil: ir.OpFCeil, pp.Fract: ir.OpFFract,
	pp.Rcp: ir.OpFRcp, pp.Rsqrt: ir.OpFRsq, pp.Sqrt: ir.OpFSqrt, pp.Exp2: ir.OpFExp2, pp.Log2: ir.OpFLog2,
}

func arithmetic(op pp.Op, x, y float32) float32 {
	switch op {
	case pp.Mul:
		return x * y
	case pp.Add, pp.Ddx, pp.Ddy:
		return x + y
	case pp.Gt:
		return pick.Bit[float32](x > y)
	case pp.Ge:
		return pick.Bit[float32](x >= y)
	case pp.Eq:
		return pick.Bit[float32](x == y)
	case pp.Ne:
		return pick.Bit[float32](x != y)
	case pp.Sin:
		return float32(math.Sin(2 * math.Pi * float64(x)))
	case pp.Cos:
		return float32(math.Cos(2 * math.Pi * float64(x)))
	}
	return evaluate(equivalents[op], x, y)
}

func modified(x float32, m pp.Modifier) float32 {
	if m == 0 {
		return x
	}
	return evaluate([...]ir.Op{pp.Saturate: ir.OpFSat, pp.Positive: ir.OpFMax, pp.Truncate: ir.OpFTrunc}[m], x, 0)
}
