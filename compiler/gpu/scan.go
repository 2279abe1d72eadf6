package gpu

import (
	"image"
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The quads in a batch. A primitive's first batch is small, since it may show that the others
// are not needed, yet it fills the widest thread and starts another.
const (
	firstQuadBatch = 9
	quadBatch      = 64
)

// A span is the pixels of a row from start up to end.
type span struct{ start, end int }

// span returns the pixels of a row whose sample at an offset lies inside the outline. An edge
// owns the samples on it if it is on the side of lower x or lower y.
func (r *rasterizer) span(row int, offset Point, within image.Rectangle) span {
	if row >= within.Max.Y {
		return span{}
	}
	y := float64(row) + float64(offset.Y)
	left, right := math.Inf(1), math.Inf(-1)
	previous := r.outline[len(r.outline)-1]
	for _, next := range r.outline {
		low, high := previous, next
		if previous = next; low.y > high.y {
			low, high = high, low
		}
		if low.y <= y && y < high.y {
			x := low.x + (y-low.y)*(high.x-low.x)/(high.y-low.y)
			left, right = min(left, x), max(right, x)
		}
	}
	column := func(x float64) int {
		return int(clamp(math.Ceil(x-float64(offset.X)), float64(within.Min.X), float64(within.Max.X)))
	}
	return span{column(left), column(right)}
}

// bounds returns the pixels of a framebuffer that the outline may touch.
func (r *rasterizer) bounds(size image.Point) image.Rectangle {
	low, high := r.outline[0], r.outline[0]
	for _, p := range r.outline[1:] {
		low, high = gridPoint{min(low.x, p.x), min(low.y, p.y)}, gridPoint{max(high.x, p.x), max(high.y, p.y)}
	}
	pixel := func(x float64, limit int) int { return int(clamp(x, 0, float64(limit))) }
	return image.Rect(pixel(low.x, size.X), pixel(low.y, size.Y), pixel(high.x+1, size.X), pixel(high.y+1, size.Y))
}

// fill shades and stores the fragments inside the outline.
func (p *Pipeline) fill() error {
	bounds := p.bounds(p.Framebuffer.Size())
	areas := p.Observed
	if areas == nil || !p.linkage.isolated {
		areas = []image.Rectangle{bounds}
	}
	s := &p.setup
	passes := 1
	if s.PerSample = s.Samples > 1 && p.linkage.execution[ir.Fragment].PerSample; s.PerSample {
		passes = s.Samples
	}
	p.known, p.repeats = false, p.linkage.isolated && !p.linkage.positional && p.hasEqualInputs()
	for sample := range passes {
		s.Sample, p.quads = sample, p.quads[:0]
		for _, area := range areas {
			// Whole quads are drawn, so that no covered pixel turns into a helper.
			whole := image.Rect(area.Min.X&^1, area.Min.Y&^1, (area.Max.X+1)&^1, (area.Max.Y+1)&^1).Intersect(bounds)
			for y := whole.Min.Y &^ 1; y < whole.Max.Y; y += 2 {
				if err := p.scanRows(y, whole); err != nil {
					return err
				}
			}
		}
		if err := p.shadeQuads(); err != nil {
			return err
		}
	}
	return nil
}

// scanRows draws one row of quads.
func (p *Pipeline) scanRows(y int, within image.Rectangle) error {
	s := &p.setup
	var spans [2][MaxSamples]span
	all := span{within.Max.X, within.Min.X}
	for row := range spans {
		for sample := range s.Samples {
			if s.PerSample && sample != s.Sample {
				continue
			}
			covered := p.span(y+row, SamplePosition(s.Samples, sample), within)
			if covered.start < covered.end {
				spans[row][sample], all = covered, span{min(all.start, covered.start), max(all.end, covered.end)}
			}
		}
	}
	if err := p.Spend(1); err != nil {
		return err
	}
	if p.known && s.Samples == 1 && !p.DepthTest {
		p.storeSpan(y, spans[0][0])
		p.storeSpan(y+1, spans[1][0])
		return nil
	}
	for x := all.start &^ 1; x < all.end; x += 2 {
		var coverage [4]uint32
		for pixel := range coverage {
			for sample, covered := range spans[pixel>>1][:s.Samples] {
				if at := x + pixel&1; covered.start <= at && at < covered.end {
					coverage[pixel] |= 1 << sample
				}
			}
		}
		if err := p.addQuad(x, y, coverage); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) addQuad(x, y int, coverage [4]uint32) error {
	if p.DepthTest && p.linkage.execution[ir.Fragment].EarlyTests {
		for pixel := range coverage {
			coverage[pixel] = p.testDepth(x+pixel&1, y+pixel>>1, coverage[pixel], nil)
		}
	}
	if coverage == [4]uint32{} {
		return nil
	}
	if p.known {
		for pixel, covered := range coverage {
			p.store(x+pixel&1, y+pixel>>1, covered, &p.result)
		}
		return nil
	}
	p.quads = append(p.quads, Quad{X: int32(x), Y: int32(y), Coverage: coverage})
	if len(p.quads) == quadBatch || p.repeats && len(p.quads) == firstQuadBatch {
		return p.shadeQuads()
	}
	return nil
}

// shadeQuads runs the fragment shader on the waiting quads, and stores what it gives.
func (p *Pipeline) shadeQuads() error {
	quads := p.quads
	if len(quads) == 0 {
		return nil
	}
	p.quads = quads[:0]
	if err := p.Spend(len(quads)); err != nil {
		return err
	}
	if p.linkage.readsTarget {
		p.readBehind(quads)
	}
	if !p.linkage.Has(ir.Fragment) {
		p.Fixed.shadeQuads(&p.setup, quads)
	} else if err := p.executor.ShadeQuads(&p.Env, &p.setup, quads); err != nil {
		return err
	}
	for i := range quads {
		q := &quads[i]
		for pixel, covered := range q.Coverage {
			if covered == 0 {
				continue
			}
			out := &q.Out[pixel]
			p.store(int(q.X)+pixel&1, int(q.Y)+pixel>>1, covered, out)
			switch {
			case !p.repeats:
			case !p.known:
				p.known, p.result = true, *out
			case *out != p.result:
				// Miscompiled code may differ between lanes where its IR could not.
				p.known, p.repeats = false, false
			}
		}
	}
	return nil
}
