package gpu

import (
	"math"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

func floats(values ...float32) Vec4 {
	var v [4]float32
	copy(v[:], values)
	return Floats(v)
}

// numbered returns a texture whose texels hold their own x, y, z and level.
func numbered(shape Shape, width, height, depth, levels int) *Texture {
	t := NewTexture(shape, RGBA32F, width, height, depth, levels)
	for level := range t.Mips {
		t.Fill(level, func(x, y, z int) Vec4 { return floats(float32(x), float32(y), float32(z), float32(level)) })
	}
	return t
}

func TestFormatsClampAndRound(t *testing.T) {
	negative := func(n int32) uint32 { return uint32(-n) }
	for name, c := range map[string]struct {
		format    Format
		in        Vec4
		bits      uint64
		readsBack Vec4
	}{
		"unorm":     {RGBA8, floats(-1, 0.2, 2, float32(math.NaN())), 0x00ff3300, floats(0, 0.2, 1, 0)},
		"snorm":     {ir.FormatOf(2, 8, ir.EncodingSnorm), floats(-2, 1), 0x7f81, floats(-1, 1, 0, 1)},
		"sint":      {ir.FormatOf(2, 8, ir.EncodingSint), Vec4{negative(200), 200}, 0x7f80, Vec4{negative(128), 127, 0, 1}},
		"uint":      {ir.FormatOf(1, 16, ir.EncodingUint), Vec4{1 << 20}, 0xffff, Vec4{0xffff, 0, 0, 1}},
		"half":      {ir.FormatOf(2, 16, ir.EncodingFloat), floats(1, -2), 0xc0003c00, floats(1, -2, 0, 1)},
		"rgb10a2":   {ir.FormatRGB10A2, floats(1, 0, 1, 1), 0xfff003ff, floats(1, 0, 1, 1)},
		"r11g11b10": {ir.FormatR11G11B10, floats(1, -1, 2), 0x3c0 | 0x200<<22, floats(1, 0, 2, 1)},
	} {
		texel := make(Buffer, TexelSize(c.format))
		Pack(c.format, texel, c.in)
		if bits, back := texel.Load(0, len(texel)), Unpack(c.format, texel); bits != c.bits || back != c.readsBack {
			t.Errorf("%s: stored %#x and read %x, want %#x and %x", name, bits, back, c.bits, c.readsBack)
		}
	}
}

func TestSampling(t *testing.T) {
	flat := numbered(Shape{Dim: ir.Dim2D}, 8, 4, 1, 4)
	cubes := numbered(Shape{Dim: ir.DimCube, Arrayed: true}, 2, 2, 12, 2)
	linear := Sampler{Min: Linear, Mag: Linear, Mip: MipLinear}
	at := func(coord ...float32) Lookup { return Lookup{Coord: floats(coord...).Floats()} }
	for name, c := range map[string]struct {
		texture *Texture
		sampler Sampler
		lookup  Lookup
		want    Vec4
	}{
		"nearest":   {flat, Sampler{}, at(0.3, 0.6), floats(2, 2)},
		"bilinear":  {flat, linear, at(0.25, 0.4375), floats(1.5, 1.25)},
		"repeat":    {flat, Sampler{}, at(-0.01, 1.3), floats(7, 1)},
		"mirror":    {flat, Sampler{Wrap: [3]Wrap{MirroredRepeat, ClampToEdge}}, at(1.2, 9), floats(6, 3)},
		"border":    {flat, Sampler{Wrap: [3]Wrap{ClampToBorder}, Border: floats(9)}, at(1.2, 0), floats(9)},
		"offset":    {flat, Sampler{}, Lookup{Offset: Coord{3, -1}}, floats(3, 3)},
		"gradients": {flat, Sampler{Mip: MipNearest}, Lookup{HasGradients: true, Ddx: [3]float32{0.1}, Ddy: [3]float32{0, 1}}, floats(0, 0, 0, 2)},
		"trilinear": {flat, Sampler{Mip: MipLinear}, Lookup{Lod: 1.25}, floats(0, 0, 0, 1.25)},
		"no mips":   {flat, Sampler{}, Lookup{Lod: 2}, floats()},
		"shadow": {
			flat, Sampler{Mag: Linear, Compare: Less},
			Lookup{Coord: [4]float32{0.21875, 0.5}, Compares: true, Reference: 1.5}, floats(0.25, 0.25, 0.25, 0.25),
		},
		"rectangle":   {numbered(Shape{Dim: ir.DimRect}, 8, 4, 1, 1), linear, at(3, 2.5), floats(2.5, 2)},
		"volume":      {numbered(Shape{Dim: ir.Dim3D}, 2, 2, 4, 1), linear, at(0.5, 0.25, 0.5), floats(0.5, 0, 1.5)},
		"1D array":    {numbered(Shape{Dim: ir.Dim1D, Arrayed: true}, 4, 1, 3, 1), Sampler{}, at(0.6, 7), floats(2, 0, 2)},
		"cube -Y":     {cubes, Sampler{}, at(0.5, -1, 0.5, 1), floats(1, 0, 9)},
		"cube's seam": {cubes, linear, at(0.5, 1, 1, 0), floats(1, 0.5, 3)},
		"unbound":     {nil, linear, at(), floats(0, 0, 0, 1)},
	} {
		if got := c.texture.Sample(&c.sampler, &c.lookup); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got.Floats(), c.want.Floats())
		}
	}

	corner := at(0.25, 0.5)
	if x, y := flat.Gather(nil, &corner, 0), flat.Gather(nil, &corner, 1); x != floats(1, 2, 2, 1) || y != floats(2, 2, 1, 1) {
		t.Errorf("gathered x %v and y %v", x.Floats(), y.Floats())
	}
	if size := cubes.Size(1); size != (Coord{1, 1, 2}) {
		t.Errorf("the second level of two cubes has the size %v", size)
	}
}

func TestAccessIsRobust(t *testing.T) {
	b := Buffer{1, 2, 3, 4, 5, 6}
	b.Store(3, 4, math.MaxUint32)
	if b.Load(4, 4) != 0x0605 || b.Load(3, 4) != 0 || b.Load(math.MaxUint32, 4) != 0 || b.Load(2, 4) != 0x06050403 {
		t.Errorf("an access that straddles the end had an effect: %v", b)
	}
	image := NewTexture(Shape{Dim: ir.Dim2D}, ir.FormatOf(1, 32, ir.EncodingSint), 2, 2, 1, 1)
	image.Store(Coord{2, 0}, 0, Vec4{7})
	image.Atomic(ir.AtomicIMin, Coord{1, 1}, 0, math.MaxUint32, 0)
	if image.Load(Coord{0, 1}, 0)[0] != 0 || image.Load(Coord{1, 1}, 0)[0] != math.MaxUint32 {
		t.Errorf("the image holds %v", image.Mips[0].Data)
	}
	if unbound := (Resources{}).At(3); unbound.Texture.Fetch(Coord{}, 0, 0) != (Vec4{}) || unbound.Buffer.Atomic(ir.AtomicAdd, 0, 4, 1, 0) != 0 {
		t.Error("an unbound resource does not read as zero")
	}
}
