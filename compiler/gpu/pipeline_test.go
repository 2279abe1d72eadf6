package gpu

import (
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

const side = 32

// fragmentShader is an executor with that one stage.
type fragmentShader struct {
	Executor
	shade func(s *Setup, q *Quad, pixel int) Vec4
	quads int
}

func (f *fragmentShader) ShadeQuads(_ *Env, s *Setup, quads []Quad) error {
	f.quads += len(quads)
	for i := range quads {
		for pixel := range 4 {
			*quads[i].Out[pixel].Output(ir.SlotGeneric) = f.shade(s, &quads[i], pixel)
		}
	}
	return nil
}

func newPipeline(f *fragmentShader, samples int, isolated bool) *Pipeline {
	linkage := &Linkage{isolated: isolated}
	linkage.present[ir.Fragment] = true
	p := new(Pipeline)
	p.Reset(linkage, f, Framebuffer{Colors: [MaxColorTargets]*Texture{NewTexture(Shape{Dim: ir.Dim2D, Samples: samples}, RGBA32F, side, side, 1, 1)}})
	p.Budget = 1 << 20
	return p
}

// draw gives the vertices a generic input that equals their position, if it should vary.
func draw(t *testing.T, p *Pipeline, topology Topology, varies bool, positions ...Vec4) {
	t.Helper()
	err := p.Draw(Draw{Topology: topology, Count: len(positions), Instances: 1, Fetch: func(v *Vertex) {
		if v.In[ir.SlotPosition] = positions[v.ID]; varies {
			v.In[ir.SlotGeneric] = positions[v.ID]
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
}

var wholeWindow = []Vec4{floats(-1, -1, 0, 1), floats(1, -1, 0, 1), floats(-1, 1, 0, 1), floats(1, 1, 0, 1)}

func TestAClippedFanCoversEachSampleOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		samples := 1 << (round % 4)
		var hits [side][side][MaxSamples]int
		p := newPipeline(&fragmentShader{shade: func(_ *Setup, q *Quad, pixel int) Vec4 {
			for sample := range samples {
				hits[int(q.Y)+pixel>>1][int(q.X)+pixel&1][sample] += int(q.Coverage[pixel] >> sample & 1)
			}
			return Vec4{}
		}}, samples, false)
		// The hub is on a pixel's centre, where the rules for ties decide.
		fan := []Vec4{floats(float32(2*random.IntN(side)+1)/side-1, float32(2*random.IntN(side)+1)/side-1, 0, 1)}
		for i := range 12 {
			y, x := math.Sincos(float64(i) * math.Pi / 6)
			w := 0.5 + random.Float32()
			fan = append(fan, floats(3*float32(x)*w, 3*float32(y)*w, 0, w))
		}
		draw(t, p, TriangleFan, false, append(fan, fan[1])...)
		for y := range side {
			for x := range side {
				if slices.ContainsFunc(hits[y][x][:samples], func(n int) bool { return n != 1 }) {
					t.Fatalf("round %d: the samples of (%d, %d) were hit %v times", round, x, y, hits[y][x][:samples])
				}
			}
		}
	}
}

func TestInputsFollowPerspectiveBehindTheEye(t *testing.T) {
	checked := 0
	p := newPipeline(&fragmentShader{shade: func(s *Setup, q *Quad, pixel int) Vec4 {
		var clip Vec4
		b1, b2 := s.Barycentric(q.Center(pixel), ir.Smooth)
		for c := range clip {
			clip[c] = s.Interpolate(ir.SlotGeneric, c, b1, b2)
		}
		w, coord := clip.Float(3), s.FragCoord(q, pixel)
		for c, want := range [4]float32{(clip.Float(0)/w + 1) * side / 2, (clip.Float(1)/w + 1) * side / 2, (clip.Float(2)/w + 1) / 2, 1 / w} {
			if q.Coverage[pixel] != 0 && math.Abs(float64(coord[c]-want)) > 1e-3 {
				t.Fatalf("the position %v does not project to %v", clip.Floats(), coord)
			}
		}
		checked++
		return Vec4{}
	}}, 1, false)
	draw(t, p, Triangles, true, floats(-2, -2, 1, 2), floats(3, -1, 2, 3), floats(0, 2, -2, -0.5))
	if checked < side*side/4 {
		t.Errorf("only %d pixels were drawn", checked)
	}
}

func TestPointsAndLinesCoverTheirPixels(t *testing.T) {
	var covered []image.Point
	p := newPipeline(&fragmentShader{shade: func(_ *Setup, q *Quad, pixel int) Vec4 {
		if q.Coverage[pixel] != 0 {
			covered = append(covered, image.Pt(int(q.X)+pixel&1, int(q.Y)+pixel>>1))
		}
		return Vec4{}
	}}, 1, false)
	at := func(x, y float32) Vec4 { return floats(2*x/side-1, 2*y/side-1, 0, 1) }
	draw(t, p, Points, false, at(3.7, 4.2), at(-0.2, 4))
	draw(t, p, Lines, false, at(-5, 8.5), at(2, 8.5), at(10.4, 10), at(12.4, 13))
	if want := []image.Point{{3, 4}, {0, 8}, {1, 8}, {10, 10}, {11, 11}, {12, 12}}; !slices.Equal(covered, want) {
		t.Errorf("covered %v, want %v", covered, want)
	}
}

func TestShortcutsKeepThePicture(t *testing.T) {
	constant := func(*Setup, *Quad, int) Vec4 { return floats(1) }
	// Only miscompiled code could depend on its lane.
	byLane := func(_ *Setup, _ *Quad, pixel int) Vec4 { return floats(float32(pixel)) }
	for name, c := range map[string]struct {
		shade     func(*Setup, *Quad, int) Vec4
		varies    bool
		observed  []image.Rectangle
		mostQuads int
	}{
		"equal inputs":      {constant, false, nil, 2 * firstQuadBatch},
		"one pixel is seen": {byLane, true, []image.Rectangle{image.Rect(5, 7, 6, 8)}, 1},
		"lanes disagree":    {byLane, false, nil, side * side},
	} {
		quick, full := &fragmentShader{shade: c.shade}, &fragmentShader{shade: c.shade}
		got, want := newPipeline(quick, 1, true), newPipeline(full, 1, false)
		got.Observed, want.Observed = c.observed, c.observed
		draw(t, got, TriangleStrip, c.varies, wholeWindow...)
		draw(t, want, TriangleStrip, c.varies, wholeWindow...)
		if quick.quads > c.mostQuads || full.quads < side*side/4 {
			t.Errorf("%s: shaded %d quads, and %d with side effects", name, quick.quads, full.quads)
		}
		seen := append(c.observed, image.Rect(0, 0, side, side))[0]
		for y := seen.Min.Y; y < seen.Max.Y; y++ {
			if !slices.Equal(got.Framebuffer.Colors[0].Row(seen.Min.X, seen.Max.X, y, 0), want.Framebuffer.Colors[0].Row(seen.Min.X, seen.Max.X, y, 0)) {
				t.Errorf("%s: row %d differs", name, y)
			}
		}
	}
}

func TestADrawEndsWithItsBudget(t *testing.T) {
	p := newPipeline(&fragmentShader{}, 1, true)
	p.Budget = 1000
	if err := p.Draw(Draw{Topology: Lines, Count: 1, Instances: math.MaxInt, Fetch: func(*Vertex) {}}); !errors.Is(err, ErrEndless) {
		t.Errorf("got %v", err)
	}
}

func TestTessellationTilesItsDomain(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	level := func() float32 { return []float32{1, 2, 3, 0.5, 70, 1 + 8*random.Float32()}[random.IntN(6)] }
	var mesh tessellator
	for round := range 300 {
		shader := ir.Execution{InputPrimitive: []ir.Primitive{ir.Triangles, ir.Quads}[round%2], Spacing: ir.Spacing(round % 3), Clockwise: round%5 == 0}
		outer, inner := [4]float32{level(), level(), level(), level()}, [4]float32{level(), level()}
		mesh.run(&shader, outer, inner)
		var total float64
		for triangle := range slices.Chunk(mesh.indices, 3) {
			a, b, c := mesh.points[triangle[0]], mesh.points[triangle[1]], mesh.points[triangle[2]]
			area := (float64(b[0]-a[0])*float64(c[1]-a[1]) - float64(c[0]-a[0])*float64(b[1]-a[1])) / 2
			if shader.Clockwise {
				area = -area
			}
			if total += area; area < -1e-7 {
				t.Fatalf("%+v %v %v: the triangle %v %v %v is wound the wrong way", shader, outer, inner, a, b, c)
			}
		}
		if want := []float64{0.5, 1}[round%2]; math.Abs(total-want) > 1e-4 {
			t.Fatalf("%+v %v %v: the triangles cover %v", shader, outer, inner, total)
		}
	}
}

func TestTessellationCounts(t *testing.T) {
	for _, c := range []struct {
		shader       ir.Execution
		outer, inner [4]float32
		points       int
	}{
		{ir.Execution{InputPrimitive: ir.Triangles}, [4]float32{1, 1, 1}, [4]float32{1}, 3},
		{ir.Execution{InputPrimitive: ir.Triangles}, [4]float32{2, 1, 1}, [4]float32{1}, 5},
		{ir.Execution{InputPrimitive: ir.Triangles}, [4]float32{4, 1, 6}, [4]float32{5}, 23},
		{ir.Execution{InputPrimitive: ir.Quads, Spacing: ir.FractionalOdd}, [4]float32{1.1, 1, 1, 1}, [4]float32{1, 1}, 10},
		{ir.Execution{InputPrimitive: ir.Quads}, [4]float32{1, 0, 1, 1}, [4]float32{4, 4}, 0},
		{ir.Execution{InputPrimitive: ir.Isolines, Spacing: ir.FractionalEven}, [4]float32{3, 2.5}, [4]float32{}, 15},
	} {
		var mesh tessellator
		if mesh.run(&c.shader, c.outer, c.inner); len(mesh.points) != c.points {
			t.Errorf("%+v: got %d points", c, len(mesh.points))
		}
	}
}

func TestStripsWithAdjacency(t *testing.T) {
	var got [][]int
	for _, indices := range TriangleStripAdjacency.assemble(10, false) {
		got = append(got, slices.Clone(indices))
	}
	if want := [][]int{{0, 1, 2, 6, 4, 3}, {4, 0, 2, 5, 6, 8}, {4, 2, 6, 9, 8, 7}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
