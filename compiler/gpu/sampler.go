package gpu

import (
	"encoding/binary"
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Sampler says how a texture is filtered. The zero value, like nil, reads the nearest texel
// of the first level, and repeats.
type Sampler struct {
	Min, Mag Filter
	Mip      MipFilter
	Wrap     [3]Wrap
	Border   Vec4
	Compare  Comparison // of the reference with a texel, for lookups that have one

	Unnormalized bool // coordinates are in texels

	LodBias        float32
	ClampLod       bool
	MinLod, MaxLod float32
}

// A Filter is a way of combining the texels of one level.
type Filter uint8

// The filters.
const (
	Nearest Filter = iota
	Linear
)

// A MipFilter is a way of choosing levels.
type MipFilter uint8

// The mip filters.
const (
	MipNone MipFilter = iota
	MipNearest
	MipLinear
)

// A Wrap says what lies beyond a texture's edge.
type Wrap uint8

// The wrap modes.
const (
	Repeat Wrap = iota
	MirroredRepeat
	ClampToEdge
	ClampToBorder
)

// A Comparison is the set of orderings for which a test passes.
type Comparison uint8

// The comparisons.
const (
	Never Comparison = iota
	Less
	Equal
	LessEqual
	Greater
	NotEqual
	GreaterEqual
	Always
)

// Holds reports whether x compares so with y.
func (c Comparison) Holds(x, y float32) bool {
	return c&Less != 0 && x < y || c&Equal != 0 && x == y || c&Greater != 0 && x > y || c == Always
}

// A Lookup is one invocation's request to a texture unit.
type Lookup struct {
	// Coord holds the coordinates of the texture's dimensionality, then the layer.
	Coord  [4]float32
	Offset Coord

	// The level of detail is Lod, plus what the derivatives of Coord give if HasGradients is set.
	// So Lod serves as the bias of an implicit lookup.
	Lod          float32
	HasGradients bool
	Ddx, Ddy     [3]float32
	HasMinLod    bool
	MinLod       float32

	// A lookup that compares gives the outcome in the first component.
	Compares  bool
	Reference float32
}

// SubTexel is the number of steps between two texels or levels that filtering tells apart. Like
// hardware, it keeps eight bits, so that rounding errors in coordinates seldom reach the result.
const SubTexel = 256

var defaultSampler Sampler

// Sample filters the texture.
func (t *Texture) Sample(s *Sampler, l *Lookup) Vec4 {
	if t.NumLevels() == 0 {
		return Vec4{3: floatOne}
	}
	r := t.request(s, l)
	lod := r.clampLod(r.lod())
	filter, level := r.filterAt(lod), r.level(lod)
	if IsInteger(t.Format) {
		return t.swizzle(r.nearest(int(level)))
	}
	v := r.filter(filter, int(level))
	if fraction := level - math.Floor(level); fraction > 0 {
		v = lerp(v, r.filter(filter, int(level)+1), float32(fraction))
	}
	if l.Compares && t.Swizzle == [4]Channel{} {
		return Vec4{v[0], v[0], v[0], v[0]}
	}
	return t.swizzle(v)
}

// Gather returns one component of the four texels that bilinear filtering of the first level
// would read: counter-clockwise from the one with the lower x and the higher y.
func (t *Texture) Gather(s *Sampler, l *Lookup, component int) (v Vec4) {
	if t.NumLevels() == 0 {
		return v
	}
	r := t.request(s, l)
	low, _ := r.footprint(0)
	for i, corner := range [4][2]int{{0, 1}, {1, 1}, {1, 0}, {0, 0}} {
		texel := r.texel(0, [3]int{low[0] + corner[0], low[1] + corner[1]})
		if v[i] = texel[0]; !l.Compares {
			v[i] = t.swizzle(texel)[component&3]
		}
	}
	return v
}

// A Footprint is what filtering takes from one level of a texture of up to two axes, for hardware that
// leaves some filtering to the shader.
type Footprint struct {
	Texels  [4]Vec4    // through the swizzle; the one at x and y is at x + 2y
	Weights [3]float32 // of the higher texels along each axis
}

// Footprints returns what a lookup reads from the level that [Texture.QueryLod] gives, and from the next.
func (t *Texture) Footprints(s *Sampler, l *Lookup) (levels [2]Footprint) {
	if t.NumLevels() == 0 {
		return levels
	}
	r := t.request(s, l)
	lod := r.clampLod(r.lod())
	for i := range levels {
		f, level := &levels[i], min(int(r.level(lod))+i, len(t.Mips)-1)
		if r.filterAt(lod) == Nearest {
			texel := t.swizzle(r.nearest(level))
			f.Texels = [4]Vec4{texel, texel, texel, texel}
			continue
		}
		var low [3]int
		low, f.Weights = r.footprint(level)
		for corner := range f.Texels {
			f.Texels[corner] = t.swizzle(r.texel(level, [3]int{low[0] + corner&1, low[1] + corner>>1}))
		}
	}
	return levels
}

// QueryLod returns the level that a lookup would read, and its level of detail before clamping.
func (t *Texture) QueryLod(s *Sampler, l *Lookup) (level, lod float32) {
	if t.NumLevels() == 0 {
		return 0, 0
	}
	r := t.request(s, l)
	exact := r.lod()
	return float32(r.level(r.clampLod(exact))), float32(exact)
}

// A request is a lookup on its way through the texture unit.
type request struct {
	*Sampler
	texture *Texture
	lookup  *Lookup

	axes             int // that are filtered
	coord, ddx, ddy  [3]float64
	layer, firstFace int
}

func (t *Texture) request(s *Sampler, l *Lookup) request {
	if s == nil {
		s = &defaultSampler
	}
	r := request{Sampler: s, texture: t, lookup: l, axes: t.Dim.Coords()}
	for i := range r.axes {
		r.coord[i], r.ddx[i], r.ddy[i] = float64(l.Coord[i]), float64(l.Ddx[i]), float64(l.Ddy[i])
	}
	faces := 1
	if t.Dim == ir.DimCube {
		faces = cubeFaces
	}
	if t.Arrayed {
		r.layer = faces * int(clamp(math.RoundToEven(float64(l.Coord[r.axes])), 0, float64(t.Mips[0].Depth/faces-1)))
	}
	if t.Dim == ir.DimCube {
		r.projectOnCube()
	}
	return r
}

// extent returns the texels that one unit of each coordinate spans.
func (r *request) extent(level int) [3]float64 {
	if r.texture.Dim == ir.DimRect || r.Unnormalized {
		return [3]float64{1, 1, 1}
	}
	m := &r.texture.Mips[level]
	return [3]float64{float64(m.Width), float64(m.Height), float64(m.Depth)}
}

func (r *request) lod() float64 {
	lod := float64(r.lookup.Lod + r.LodBias)
	if !r.lookup.HasGradients {
		return lod
	}
	var alongX, alongY float64
	extent := r.extent(0)
	for i := range r.axes {
		dx, dy := r.ddx[i]*extent[i], r.ddy[i]*extent[i]
		alongX, alongY = alongX+dx*dx, alongY+dy*dy
	}
	const lowest = -128 // stands for the logarithm of zero
	return lod + math.Round(clamp(math.Log2(max(alongX, alongY))/2, lowest, -lowest)*SubTexel)/SubTexel
}

func (r *request) clampLod(lod float64) float64 {
	if r.ClampLod {
		lod = clamp(lod, float64(r.MinLod), float64(r.MaxLod))
	}
	if r.lookup.HasMinLod {
		lod = max(lod, float64(r.lookup.MinLod))
	}
	return lod
}

func (r *request) filterAt(lod float64) Filter {
	if lod > 0 {
		return r.Min
	}
	return r.Mag
}

// level returns the level to read; a fraction blends in the next.
func (r *request) level(lod float64) float64 {
	lod = clamp(lod, 0, float64(len(r.texture.Mips)-1))
	switch {
	case r.Mip == MipNone:
		return 0
	case r.Mip == MipNearest || IsInteger(r.texture.Format):
		return math.Ceil(lod+0.5) - 1
	}
	return math.Round(lod*SubTexel) / SubTexel
}

// position returns the coordinates in steps of a SubTexel.
func (r *request) position(level int) (p [3]int) {
	const limit = 1 << 30
	extent := r.extent(level)
	for i := range r.axes {
		p[i] = int(clamp(math.Round(r.coord[i]*extent[i]*SubTexel), -limit, limit)) + int(r.lookup.Offset[i])*SubTexel
	}
	return p
}

func (r *request) nearest(level int) Vec4 {
	p := r.position(level)
	for i := range r.axes {
		if p[i] >>= 8; r.texture.Dim == ir.DimCube {
			p[i] = clamp(p[i], 0, r.texture.Mips[level].Width-1)
		}
	}
	return r.texel(level, p)
}

// footprint returns the lowest texel that linear filtering reads, and the weights of the higher ones.
func (r *request) footprint(level int) (low [3]int, weight [3]float32) {
	p := r.position(level)
	for i := range r.axes {
		p[i] -= SubTexel / 2
		low[i], weight[i] = p[i]>>8, float32(p[i]&(SubTexel-1))/SubTexel
	}
	return low, weight
}

func (r *request) filter(f Filter, level int) Vec4 {
	if f == Nearest {
		return r.nearest(level)
	}
	low, weight := r.footprint(level)
	var v Vec4
	r.blend(&v, level, r.axes-1, &low, &weight)
	return v
}

// blend filters linearly along an axis and those before it. Arrays go by pointer here and
// below, since copying one that was just written a part at a time stalls the processor.
func (r *request) blend(v *Vec4, level, axis int, p *[3]int, weight *[3]float32) {
	if axis < 0 {
		r.read(v, level, p[0], p[1], p[2])
		return
	}
	if r.blend(v, level, axis-1, p, weight); weight[axis] != 0 {
		var next Vec4
		p[axis]++
		r.blend(&next, level, axis-1, p, weight)
		p[axis]--
		v.moveTowards(&next, weight[axis])
	}
}

func (v *Vec4) moveTowards(to *Vec4, t float32) {
	for c := range v {
		if x, y := math.Float32frombits(v[c]), math.Float32frombits(to[c]); v[c] != to[c] {
			v[c] = math.Float32bits(x + float32(t*(y-x)))
		}
	}
}

func lerp(a, b Vec4, t float32) Vec4 {
	a.moveTowards(&b, t)
	return a
}

func (r *request) texel(level int, p [3]int) (v Vec4) {
	r.read(&v, level, p[0], p[1], p[2])
	return v
}

// read wraps a position, reads it and applies any comparison.
func (r *request) read(v *Vec4, level, x, y, z int) {
	t := r.texture
	m := &t.Mips[level]
	switch {
	case t.Dim == ir.DimCube:
		x, y, z = acrossCubeEdge(x, y, r.layer-r.firstFace, m.Width)
		z += r.firstFace
	case r.axes == 3:
		x, y, z = r.Wrap[0].apply(x, m.Width), r.Wrap[1].apply(y, m.Height), r.Wrap[2].apply(z, m.Depth)
	default:
		x, y, z = r.Wrap[0].apply(x, m.Width), r.Wrap[1].apply(y, m.Height), r.layer
	}
	switch texel := t.Texel(level, x, y, z, 0); {
	case texel == nil:
		*v = r.Border
	case len(texel) == 4*len(v): // four words need no decoding
		for c := range v {
			v[c] = binary.LittleEndian.Uint32(texel[4*c:])
		}
	default:
		*v = Unpack(t.Format, texel)
	}
	if !r.lookup.Compares {
		return
	}
	reference := r.lookup.Reference
	if t.Format.Encoding() == ir.EncodingUnorm {
		reference = clamp(reference, 0, 1)
	}
	if r.Compare.Holds(reference, v.Float(0)) {
		*v = Vec4{floatOne, 0, 0, floatOne}
	} else {
		*v = Vec4{3: floatOne}
	}
}

// apply leaves a position outside the texture only where it is on the border.
func (w Wrap) apply(p, size int) int {
	if uint(p) < uint(size) {
		return p
	}
	switch w {
	case Repeat:
		return (p%size + size) % size
	case MirroredRepeat:
		p = Repeat.apply(p, 2*size)
		return min(p, 2*size-1-p)
	case ClampToEdge:
		return clamp(p, 0, size-1)
	}
	return p
}
