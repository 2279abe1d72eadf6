package script

import (
	"bytes"
	"fmt"
	"image"
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (r *Runner) bindFramebuffer(a *args) {
	onlyDraws, onlyReads := a.accept("draw"), a.accept("read")
	var f gpu.Framebuffer
	switch a.accept("tex"); {
	case a.accept("winsys"):
		f = r.window
	case a.accept("2d"):
		for i := 0; i < len(f.Colors) && a.more(); i++ {
			_, f.Colors[i] = r.texture(a)
		}
	case a.accept("layered"):
		_, f.Colors[0] = r.texture(a)
	case a.accept("slice"):
		choose(a, targets)
		_, t := r.texture(a)
		f.Colors[0] = t.Layer(a.int(), a.int())
	case a.accept("ms"):
		format, size, samples := a.format(), a.extent(targets["2D"]), 2
		for wanted := a.size(gpu.MaxSamples); samples < wanted; {
			samples *= 2
		}
		f.Colors[0] = gpu.NewTexture(gpu.Shape{Dim: ir.Dim2D, Samples: samples}, format, size[0], size[1], 1, 1)
	}
	if f.Colors[0] == nil {
		a.failf("the framebuffer has nothing to draw to")
		return
	}
	if !onlyReads {
		r.pipeline.Framebuffer = f
		r.setSampleCount()
	}
	if !onlyDraws {
		r.read = f
	}
}

func (r *Runner) clear(*args) {
	f := &r.pipeline.Framebuffer
	all := image.Rectangle{Max: f.Size()}
	if r.clearDepth != nil {
		f.Depth.Clear(all, gpu.Floats(*r.clearDepth))
	}
	if r.clearColor != nil {
		for _, target := range f.Colors {
			target.Clear(all, gpu.Floats(*r.clearColor))
		}
	}
}

// blit stretches the framebuffer that is read over the one that is drawn to.
func (r *Runner) blit(a *args) {
	filter := choose(a, filters)
	sampler := gpu.Sampler{Mag: filter, Wrap: [3]gpu.Wrap{gpu.ClampToEdge, gpu.ClampToEdge}}
	source, size := r.read.Colors[0].Layer(0, 0), r.pipeline.Framebuffer.Size()
	sameSize := r.read.Size() == size
	r.pipeline.Framebuffer.Colors[0].Layer(0, 0).Fill(0, func(x, y, _ int) gpu.Vec4 {
		if sameSize {
			return source.Resolve(x, y)
		}
		return source.Sample(&sampler, &gpu.Lookup{Coord: [4]float32{(float32(x) + 0.5) / float32(size.X), (float32(y) + 0.5) / float32(size.Y)}})
	})
}

// A pixelProbe expects one value throughout an area of the framebuffer.
type pixelProbe struct {
	area     func(a *args, size image.Point) image.Rectangle
	channels int
	depth    bool
	integers bool
	// inBytes rounds the expected colour down and the tolerance up to whole steps of an 8-bit
	// framebuffer, as shader_runner does for rectangles.
	inBytes bool
}

func allPixels(_ *args, size image.Point) image.Rectangle { return image.Rectangle{Max: size} }

func sized(x, y, width, height float32) image.Rectangle {
	return image.Rect(0, 0, int(width), int(height)).Add(image.Pt(int(x), int(y)))
}

func onePixel(a *args, _ image.Point) image.Rectangle { return sized(a.float(), a.float(), 1, 1) }

func rectangle(a *args, _ image.Point) image.Rectangle {
	return sized(a.float(), a.float(), a.float(), a.float())
}

func relativePixel(a *args, size image.Point) image.Rectangle {
	w, h := float32(size.X), float32(size.Y)
	return sized(min(a.float()*w, w-1), min(a.float()*h, h-1), 1, 1)
}

func relativeRectangle(a *args, size image.Point) image.Rectangle {
	w, h := float32(size.X), float32(size.Y)
	return sized(a.float()*w, a.float()*h, a.float()*w, a.float()*h)
}

func (p *pixelProbe) run(r *Runner, a *args) error {
	area, target, scalar := p.area(a, r.read.Size()), r.read.Colors[0], ir.F32
	if p.depth {
		target = r.read.Depth
	}
	if p.integers {
		scalar = ir.I32
	}
	var want gpu.Vec4
	for c := range p.channels {
		want[c] = uint32(a.number(scalar))
	}
	if target == nil || !area.In(image.Rectangle{Max: r.read.Size()}) {
		a.failf("the probe is outside the framebuffer")
	}
	if a.err != nil {
		return a.err
	}
	// Most pixels are like the one before, and most rows too.
	size := gpu.TexelSize(target.Format) * target.NumSamples()
	var lastRow, last gpu.Buffer
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := target.Row(area.Min.X, area.Max.X, y, 0)
		if bytes.Equal(row, lastRow) {
			continue
		}
		for x := range area.Dx() {
			texel := row[x*size:][:size]
			if bytes.Equal(texel, last) {
				continue
			}
			if got := target.Resolve(area.Min.X+x, y); !p.accepts(got, want, r.tolerance, target.Format) {
				return fmt.Errorf("pixel (%d, %d) is %s, expected %s", area.Min.X+x, y, p.format(got), p.format(want))
			}
			last = texel
		}
		lastRow = row
	}
	return nil
}

func (p *pixelProbe) accepts(got, want gpu.Vec4, tolerance [4]float32, format gpu.Format) bool {
	if p.integers {
		return got == want
	}
	for c := range p.channels {
		x, y, limit := float64(got.Float(c)), float64(want.Float(c)), float64(tolerance[c])
		if p.inBytes && format.ChannelBits() == 8 {
			x, y, limit = math.Round(x*255), math.Floor(float64(want.Float(c)*255)), math.Ceil(float64(tolerance[c]*255))
		}
		if !(math.Abs(x-y) <= limit) {
			return false
		}
	}
	return true
}

func (p *pixelProbe) format(v gpu.Vec4) string {
	if p.integers {
		return fmt.Sprint([4]int32{int32(v[0]), int32(v[1]), int32(v[2]), int32(v[3])})
	}
	floats := v.Floats()
	return fmt.Sprintf("%.3g", floats[:p.channels])
}
