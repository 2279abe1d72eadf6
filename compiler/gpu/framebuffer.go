package gpu

import (
	"image"
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Framebuffer is the textures that draws write, at their first levels. Each may be nil.
// One with several layers is chosen among by ir.SlotLayer.
type Framebuffer struct {
	Colors [MaxColorTargets]*Texture
	Depth  *Texture
}

// Size returns the pixels of the first colour target, which the others should match.
func (f *Framebuffer) Size() image.Point {
	if f.Colors[0].NumLevels() == 0 {
		return image.Point{}
	}
	return image.Pt(f.Colors[0].Mips[0].Width, f.Colors[0].Mips[0].Height)
}

func (f *Framebuffer) samples() int { return max(f.Colors[0].NumSamples(), 1) }

// Layer returns a view of one layer, slice or face of one level as a plain 2D texture, or nil.
func (t *Texture) Layer(level, layer int) *Texture {
	if t.Texel(level, 0, 0, layer, 0) == nil {
		return nil
	}
	m := t.Mips[level]
	size := len(m.Data) / m.Depth
	m.Data, m.Depth = m.Data[layer*size:][:size], 1
	return &Texture{Shape: Shape{Dim: ir.Dim2D, Samples: t.Samples}, Format: t.Format, Mips: []Mip{m}}
}

// Row returns the texels from x0 up to x1 of a row of the first level, as far as they exist.
func (t *Texture) Row(x0, x1, y, layer int) Buffer {
	if t.Texel(0, x0, y, layer, 0) == nil || x1 <= x0 {
		return nil
	}
	m, size := &t.Mips[0], TexelSize(t.Format)*t.NumSamples()
	start := (layer*m.Height + y) * m.Width
	return m.Data[(start+x0)*size : (start+min(x1, m.Width))*size]
}

// Clear sets a rectangle of every layer of the first level.
func (t *Texture) Clear(area image.Rectangle, v Vec4) {
	if t.NumLevels() == 0 {
		return
	}
	m := &t.Mips[0]
	area = area.Intersect(image.Rect(0, 0, m.Width, m.Height))
	first := t.Row(area.Min.X, area.Max.X, area.Min.Y, 0)
	t.fillRow(first, v)
	for layer := range m.Depth {
		for y := area.Min.Y; y < area.Max.Y; y++ {
			copy(t.Row(area.Min.X, area.Max.X, y, layer), first)
		}
	}
}

func (t *Texture) fillRow(row Buffer, v Vec4) {
	Pack(t.Format, row, v)
	for n := TexelSize(t.Format); n < len(row); n *= 2 {
		copy(row[n:], row[:n])
	}
}

// Resolve returns the mean of a texel's samples, or the first where they are integers.
func (t *Texture) Resolve(x, y int) Vec4 {
	v := Unpack(t.Format, t.Texel(0, x, y, 0, 0))
	for sample := 1; sample < t.NumSamples() && !IsInteger(t.Format); sample++ {
		v = lerp(v, Unpack(t.Format, t.Texel(0, x, y, 0, sample)), 1/float32(sample+1))
	}
	return v
}

// color returns what the fragment wrote for a render target.
func (f *Fragment) color(target int) (Vec4, bool) {
	if v, ok := f.Written(ir.SlotBroadcastColor); ok {
		return v, true
	}
	return f.Written(ir.SlotGeneric + ir.Slot(target))
}

// layerOf returns the layer of a target that the primitive is drawn to.
func (r *rasterizer) layerOf(t *Texture) int {
	if t.Mips[0].Depth == 1 {
		return 0
	}
	return int(r.flat[ir.SlotLayer][0])
}

// readBehind gives quads the colour of their own sample, or else the mean of their pixel's.
func (p *Pipeline) readBehind(quads []Quad) {
	target := p.Framebuffer.Colors[0]
	if target = target.Layer(0, p.layerOf(target)); target == nil {
		return
	}
	for i := range quads {
		q := &quads[i]
		for pixel := range q.Behind {
			x, y := int(q.X)+pixel&1, int(q.Y)+pixel>>1
			if q.Behind[pixel] = target.Resolve(x, y); p.setup.PerSample {
				q.Behind[pixel] = Unpack(target.Format, target.Texel(0, x, y, 0, p.setup.Sample))
			}
		}
	}
}

// store sends a shaded pixel through the late tests to the framebuffer.
func (p *Pipeline) store(x, y int, covered uint32, f *Fragment) {
	if f.Discarded {
		return
	}
	if mask, ok := f.Written(ir.SlotSampleMask); ok && p.setup.Samples > 1 {
		covered &= mask[0]
	}
	if p.DepthTest && !p.linkage.execution[ir.Fragment].EarlyTests {
		covered = p.testDepth(x, y, covered, f)
	}
	for i, target := range p.Framebuffer.Colors {
		if target == nil {
			continue
		}
		color, written := f.color(i)
		for left := covered; written && left != 0; left &= left - 1 {
			Pack(target.Format, target.Texel(0, x, y, p.layerOf(target), bits.TrailingZeros32(left)), color)
		}
	}
}

// storeSpan is store for a run of single samples with the known result and no test.
func (p *Pipeline) storeSpan(y int, s span) {
	for i, target := range p.Framebuffer.Colors {
		if color, written := p.result.color(i); target != nil && written && !p.result.Discarded {
			target.fillRow(target.Row(s.start, s.end, y, p.layerOf(target)), color)
		}
	}
}

// testDepth returns the samples that pass, and records their depths. The fragment is nil before shading.
func (p *Pipeline) testDepth(x, y int, covered uint32, f *Fragment) (passed uint32) {
	target := p.Framebuffer.Depth
	if target == nil {
		return covered
	}
	for ; covered != 0; covered &= covered - 1 {
		sample := bits.TrailingZeros32(covered)
		at := SamplePosition(p.setup.Samples, sample)
		depth := float32(p.setup.depth.at(float64(x)+float64(at.X), float64(y)+float64(at.Y)))
		if f != nil {
			if v, ok := f.Written(ir.SlotDepth); ok {
				depth = v.Float(0)
			}
		}
		depth = clamp(depth, 0, 1)
		if texel := target.Texel(0, x, y, p.layerOf(target), sample); p.DepthCompare.Holds(depth, Unpack(target.Format, texel).Float(0)) {
			Pack(target.Format, texel, Vec4{math.Float32bits(depth)})
			passed |= 1 << sample
		}
	}
	return passed
}
