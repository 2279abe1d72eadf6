package gpu

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Texture is a view of texels. A copy shares them, and may differ in its other fields.
type Texture struct {
	Shape
	Format  Format
	Swizzle [4]Channel // what sampling and fetching return in each component
	Mips    []Mip
}

// A Shape is how a texture is addressed.
type Shape struct {
	Dim     ir.Dim
	Arrayed bool
	Samples int // of each texel; 0 means 1
}

// A Mip is one level of a texture. Depth counts the slices of a 3D texture, the layers of an
// array and the faces of cubes.
type Mip struct {
	Width, Height, Depth int
	Data                 Buffer
}

// A Channel is the source of one component of a texture's result.
type Channel uint8

// The channels.
const (
	Unswizzled Channel = iota
	Red
	Green
	Blue
	Alpha
	Zero
	One
)

// NewTexture returns a texture of zeros, with at most the given number of levels.
func NewTexture(shape Shape, format Format, width, height, depth, levels int) *Texture {
	shape.Samples = max(shape.Samples, 1)
	t := &Texture{Shape: shape, Format: format}
	longest := max(width, height)
	if shape.Dim == ir.Dim3D {
		longest = max(longest, depth)
	}
	for range min(levels, bits.Len(uint(longest))) {
		t.Mips = append(t.Mips, Mip{width, height, depth, make(Buffer, width*height*depth*shape.Samples*TexelSize(format))})
		width, height = max(width/2, 1), max(height/2, 1)
		if shape.Dim == ir.Dim3D {
			depth = max(depth/2, 1)
		}
	}
	return t
}

// Texel returns the memory of one sample of a texel, or nil if there is none such.
func (t *Texture) Texel(level, x, y, z, sample int) Buffer {
	if t == nil || uint(level) >= uint(len(t.Mips)) {
		return nil
	}
	m, samples, size := &t.Mips[level], t.NumSamples(), TexelSize(t.Format)
	if uint(x) >= uint(m.Width) || uint(y) >= uint(m.Height) || uint(z) >= uint(m.Depth) || uint(sample) >= uint(samples) {
		return nil
	}
	return m.Data[(((z*m.Height+y)*m.Width+x)*samples+sample)*size:][:size]
}

// Fill sets every sample of every texel of a level to what texel returns.
func (t *Texture) Fill(level int, texel func(x, y, z int) Vec4) {
	m, size := &t.Mips[level], TexelSize(t.Format)
	var packed [16]byte
	var last Vec4
	data := m.Data
	for z := range m.Depth {
		for y := range m.Height {
			for x := range m.Width {
				if v := texel(x, y, z); v != last {
					Pack(t.Format, packed[:], v)
					last = v
				}
				for range t.NumSamples() {
					data = data[copy(data, packed[:size]):]
				}
			}
		}
	}
}

// A Coord addresses a texel as shaders do: the coordinates of the texture's dimensionality,
// then the layer. The third coordinate of a cube counts faces, six to a layer. The rest are ignored.
type Coord [3]int32

// Locate returns the memory of the texel at a shader's coordinates, or nil if there is none such.
func (t *Texture) Locate(c Coord, level, sample int32) Buffer {
	if t == nil {
		return nil
	}
	n := t.Dim.Coords()
	var place Coord
	copy(place[:], c[:n])
	if t.Arrayed && n < 3 {
		place[2] = c[n]
	}
	return t.Texel(int(level), int(place[0]), int(place[1]), int(place[2]), int(sample))
}

// Normalized returns the texture as hardware without rectangles sees it: with coordinates from 0 to 1.
func (t *Texture) Normalized() *Texture {
	if t == nil || t.Dim != ir.DimRect {
		return t
	}
	view := *t
	view.Dim = ir.Dim2D
	return &view
}

// Fetch reads one texel through the swizzle.
func (t *Texture) Fetch(c Coord, level, sample int32) Vec4 {
	texel := t.Locate(c, level, sample)
	if texel == nil {
		return Vec4{}
	}
	return t.swizzle(Unpack(t.Format, texel))
}

func (t *Texture) swizzle(v Vec4) Vec4 {
	sources := [...]uint32{Red: v[0], Green: v[1], Blue: v[2], Alpha: v[3], One: one(t.Format)}
	for c, channel := range t.Swizzle {
		if channel != Unswizzled {
			v[c] = sources[channel]
		}
	}
	return v
}

// Load reads a texel of an image.
func (t *Texture) Load(c Coord, sample int32) Vec4 {
	if t == nil {
		return Vec4{}
	}
	return Unpack(t.Format, t.Locate(c, 0, sample))
}

// Store writes a texel of an image.
func (t *Texture) Store(c Coord, sample int32, v Vec4) {
	if t != nil {
		Pack(t.Format, t.Locate(c, 0, sample), v)
	}
}

// Atomic is [Buffer.Atomic] on a 32-bit texel of an image.
func (t *Texture) Atomic(op ir.AtomicOp, c Coord, sample int32, data, comparand uint32) uint32 {
	return uint32(t.Locate(c, 0, sample).Atomic(op, 0, 4, uint64(data), uint64(comparand)))
}

// WithFormat returns a view of the texels in another format, which must be of the same size
// for the view to have any.
func (t *Texture) WithFormat(f Format) *Texture {
	if t == nil || TexelSize(f) != TexelSize(t.Format) {
		return nil
	}
	view := *t
	view.Format = f
	return &view
}

// Size returns the extent of a level, laid out like a [Coord], except that a cube has two
// dimensions and an array of them counts whole cubes. The rest is zero.
func (t *Texture) Size(level int32) (size Coord) {
	if t == nil || uint(level) >= uint(len(t.Mips)) {
		return size
	}
	m := &t.Mips[level]
	n, layers := t.Dim.Coords(), m.Depth
	if t.Dim == ir.DimCube {
		n, layers = 2, layers/cubeFaces
	}
	copy(size[:n], []int32{int32(m.Width), int32(m.Height), int32(m.Depth)})
	if t.Arrayed {
		size[n] = int32(layers)
	}
	return size
}

// NumLevels returns how many levels the texture has.
func (t *Texture) NumLevels() int {
	if t == nil {
		return 0
	}
	return len(t.Mips)
}

// NumSamples returns how many samples each texel has.
func (t *Texture) NumSamples() int {
	if t == nil {
		return 0
	}
	return max(t.Samples, 1)
}
