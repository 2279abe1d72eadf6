package interp

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A lookup is a request to a texture unit, with the bounds of its floats.
type lookup struct {
	gpu.Lookup
	in      *ir.Inst
	texture *gpu.Texture
	sampler *gpu.Sampler

	coordBounds          [4]Bound
	ddxBounds, ddyBounds [3]Bound
	scalarBounds         [3]Bound
}

// The scalar bounds of a lookup.
const (
	lodBound = iota
	referenceBound
	minLodBound
)

func (l *lookup) result() gpu.Vec4 {
	switch l.in.Op {
	case ir.OpTexGather:
		return l.texture.Gather(l.sampler, &l.Lookup, int(l.in.Imm.Image().Component))
	case ir.OpTexQueryLod:
		level, lod := l.texture.QueryLod(l.sampler, &l.Lookup)
		return gpu.Floats([4]float32{level, lod})
	}
	return l.texture.Sample(l.sampler, &l.Lookup)
}

// bounds finds how far the result may move by repeating the lookup at both ends of each
// argument's range. A coordinate that ranges over several steps of the filter's weights could
// pass a peak in between, so it also adds the steepest slope that the texels can have. No
// lookup moves further than the contrast: the distance from the least texel to the greatest.
func (l *lookup) bounds(result gpu.Vec4, contrast Bound) (bounds [4]Bound) {
	const (
		filterStep = 0.5 / gpu.SubTexel // in texels
		farthest   = 1.0 / 8
	)
	switch {
	case l.in.Op == ir.OpTexQueryLod || l.Compares:
		contrast = 1
	case !l.in.Type.IsFloat():
		contrast = Undefined
	}
	mip := &l.texture.Mips[0]
	texels := float64(max(mip.Width, mip.Height, mip.Depth))
	switch l.texture.Dim {
	case ir.DimRect:
		texels = 1
	case ir.DimCube:
		texels /= math.Abs(float64(max(l.Coord[0], -l.Coord[0], l.Coord[1], -l.Coord[1], l.Coord[2], -l.Coord[2])))
	}
	slack := l.levelRange()
	if l.Offset != (gpu.Coord{}) && l.in.Type.IsFloat() && l.texture.NumLevels() > 1 {
		slack += 2 * filterStep // hardware without offsets blends the levels itself
	}
	for axis, bound := range l.coordBounds {
		switch reach := bound * texels; {
		case bound == Undefined || !(math.Abs(float64(l.Coord[axis]))*texels < 1<<20):
			return everywhere(Undefined)
		case reach >= farthest:
			slack = 1
		case bound != 0 && slack < 1 && !l.staysOnStep(axis):
			if l.vary(&l.Coord[axis], bound, result, &bounds); reach > filterStep {
				slack += reach + 2*filterStep
			}
		}
	}
	if l.scalarBounds[referenceBound] == Undefined || l.in.Op == ir.OpTexQueryLod && slack >= 1 {
		return everywhere(Undefined)
	}
	l.vary(&l.Reference, l.scalarBounds[referenceBound], result, &bounds)
	unit, _ := precision(32)
	if l.in.Op == ir.OpTexQueryLod {
		slack += 128 * unit // hardware may keep it with a bias of that size
	}
	for lane, bound := range bounds {
		if bound != 0 || slack != 0 {
			// Twice the sum leaves room for arguments that move together.
			bounds[lane] = min(2*bound+slack*contrast, contrast) + unit*math.Abs(float64(result.Float(lane)))
		}
		if contrast == Undefined && bounds[lane] != 0 {
			bounds[lane] = Undefined
		}
	}
	return bounds
}

// contrast returns the largest difference between two texels of a texture in one component.
func (t *Tracker) contrast(texture *gpu.Texture) Bound {
	contrast, known := t.contrasts[texture]
	if known {
		return contrast
	}
	size, first := gpu.TexelSize(texture.Format), gpu.Unpack(texture.Format, texture.Mips[0].Data).Floats()
	low, high := first, first
	for _, mip := range texture.Mips {
		for texel := range slices.Chunk(mip.Data, size) {
			for c, x := range gpu.Unpack(texture.Format, texel).Floats() {
				low[c], high[c] = min(low[c], x), max(high[c], x)
				contrast = max(contrast, float64(high[c]-low[c]))
			}
		}
	}
	t.contrasts[texture] = contrast
	return contrast
}

// staysOnStep reports whether the filter is sure to round all of a coordinate's range alike, on every level.
func (l *lookup) staysOnStep(axis int) bool {
	t, x, bound := l.texture, float64(l.Coord[axis]), l.coordBounds[axis]
	if t.Dim == ir.DimCube || t.Dim == ir.DimRect || axis >= t.Dim.Coords() {
		return false
	}
	for i := range t.Mips {
		m := &t.Mips[i]
		steps := float64(gpu.SubTexel * [3]int{m.Width, m.Height, m.Depth}[axis])
		if math.Floor((x-2*bound)*steps+0.5) != math.Floor((x+2*bound)*steps+0.5) {
			return false
		}
	}
	return true
}

// vary adds to bounds the most that an argument's range changes the result by.
func (l *lookup) vary(argument *float32, bound Bound, result gpu.Vec4, bounds *[4]Bound) {
	if bound == 0 {
		return
	}
	middle := *argument
	*argument = float32(float64(middle) - bound)
	low := l.result()
	*argument = float32(float64(middle) + bound)
	high := l.result()
	*argument = middle
	for lane := range bounds {
		switch x := result.Float(lane); {
		case low[lane] == result[lane] && high[lane] == result[lane]:
		case l.in.Type.IsFloat():
			bounds[lane] += float64(max(low.Float(lane)-x, x-low.Float(lane), high.Float(lane)-x, x-high.Float(lane)))
		default:
			bounds[lane] = 1
		}
	}
}

// levelRange returns how many levels lie between the sharpest and the blurriest that the lookup may read.
func (l *lookup) levelRange() Bound {
	const huge = 1 << 20
	query := func(sign float64) (level, lod float32) {
		moved := l.Lookup
		moved.Lod = float32(float64(l.Lod) + sign*min(l.scalarBounds[lodBound], huge))
		moved.MinLod = float32(float64(l.MinLod) + sign*min(l.scalarBounds[minLodBound], huge))
		widen := func(d float32, bound Bound) float32 {
			if l.texture.Dim == ir.DimCube {
				return d * float32(max(1+sign*l.doubtOnFace(), 0))
			}
			return float32(math.Copysign(max(math.Abs(float64(d))+sign*bound, 0), float64(d)))
		}
		for axis := range moved.Ddx {
			moved.Ddx[axis], moved.Ddy[axis] = widen(l.Ddx[axis], l.ddxBounds[axis]), widen(l.Ddy[axis], l.ddyBounds[axis])
		}
		return l.texture.QueryLod(l.sampler, &moved)
	}
	doubt := max(l.scalarBounds[lodBound], l.scalarBounds[minLodBound])
	for axis := range l.Ddx {
		doubt = max(doubt, l.ddxBounds[axis], l.ddyBounds[axis])
	}
	isQuery := l.in.Op == ir.OpTexQueryLod
	oneFilter := l.sampler == nil || l.sampler.Min == l.sampler.Mag
	switch {
	case doubt == 0 || !isQuery && oneFilter && (l.texture.NumLevels() == 1 || l.sampler == nil || l.sampler.Mip == gpu.MipNone):
		return 0
	case doubt >= huge:
		return 1
	}
	lowLevel, lowLod := query(-1)
	highLevel, highLod := query(1)
	spread := math.Abs(float64(highLevel - lowLevel))
	switch {
	case isQuery:
		return max(spread, math.Abs(float64(highLod-lowLod)))
	case !oneFilter && lowLod <= 0 != (highLod <= 0):
		return 1
	case l.texture.Dim == ir.DimCube && lowLod != highLod:
		return spread + 1.0/128
	}
	return spread
}

// allowForProjection widens the bounds of a direction's differences. Hardware may take them before
// or after it projects each direction onto the cube, and the two agree only to first order.
func (l *lookup) allowForProjection() {
	var major, step float64
	for axis := range l.Ddx {
		major = max(major, math.Abs(float64(l.Coord[axis])))
		step = max(step, math.Abs(float64(l.Ddx[axis]))+math.Abs(float64(l.Ddy[axis])))
	}
	doubt := Undefined
	if step < major/2 {
		doubt = 4 * step * step / major
	}
	for axis := range l.Ddx {
		l.ddxBounds[axis], l.ddyBounds[axis] = min(l.ddxBounds[axis]+doubt, Undefined), min(l.ddyBounds[axis]+doubt, Undefined)
	}
}

// doubtOnFace returns the relative error of the longer derivative, once it is projected onto a cube's face.
// Only the part across the direction counts there, and that may be far less than the whole.
func (l *lookup) doubtOnFace() float64 {
	x, y, z := float64(l.Coord[0]), float64(l.Coord[1]), float64(l.Coord[2])
	across := func(d [3]float32) float64 {
		a, b, c := float64(d[0]), float64(d[1]), float64(d[2])
		return math.Hypot(math.Hypot(y*c-z*b, z*a-x*c), x*b-y*a) / math.Hypot(math.Hypot(x, y), z)
	}
	doubt := max(slices.Max(l.ddxBounds[:]), slices.Max(l.ddyBounds[:]))
	return min(5*doubt/max(across(l.Ddx), across(l.Ddy), math.SmallestNonzeroFloat32), 1<<20)
}
