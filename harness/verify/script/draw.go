package script

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
)

var topologies = map[string]gpu.Topology{
	"GL_POINTS": gpu.Points, "GL_LINES": gpu.Lines, "GL_LINE_LOOP": gpu.LineLoop, "GL_LINE_STRIP": gpu.LineStrip,
	"GL_TRIANGLES": gpu.Triangles, "GL_TRIANGLE_STRIP": gpu.TriangleStrip, "GL_TRIANGLE_FAN": gpu.TriangleFan,
	"GL_QUADS": gpu.Quads, "GL_QUAD_STRIP": gpu.QuadStrip, "GL_POLYGON": gpu.Polygon,
	"GL_LINES_ADJACENCY": gpu.LinesAdjacency, "GL_LINE_STRIP_ADJACENCY": gpu.LineStripAdjacency,
	"GL_TRIANGLES_ADJACENCY": gpu.TrianglesAdjacency, "GL_TRIANGLE_STRIP_ADJACENCY": gpu.TriangleStripAdjacency,
	"GL_PATCHES": gpu.Patches,
}

func (r *Runner) draw(d gpu.Draw, arrays []array) error {
	d.Fetch = func(v *gpu.Vertex) {
		v.In = r.current
		for i := range arrays {
			arrays[i].fetch(v)
		}
	}
	r.bind()
	return r.pipeline.Draw(d)
}

// drawRect draws a strip or a patch of four vertices.
func (r *Runner) drawRect(a *args, instanced bool) error {
	d := gpu.Draw{Topology: gpu.TriangleStrip, Count: 4, Instances: 1}
	textured, inPixels := a.accept("tex"), a.accept("ortho")
	if a.accept("patch") {
		defer func(old int) { r.pipeline.PatchVertices = old }(r.pipeline.PatchVertices)
		d.Topology, r.pipeline.PatchVertices = gpu.Patches, d.Count
	}
	if instanced {
		d.Instances = a.int()
	}
	box := a.floats(4)
	if inPixels {
		w, h := float32(r.test.window.X), float32(r.test.window.Y)
		box = [4]float32{float32(2*(box[0]/w)) - 1, float32(2*(box[1]/h)) - 1, 2 * (box[2] / w), 2 * (box[3] / h)}
	}
	arrays := r.cornerArrays(box, 0, "piglit_vertex", "gl_Vertex")
	if textured {
		arrays = append(arrays, r.cornerArrays(a.floats(4), 1, "piglit_texcoord", "gl_MultiTexCoord0")...)
	}
	if a.err != nil {
		return a.err
	}
	return r.draw(d, arrays)
}

// cornerArrays feeds the corners of a box to the attributes of the given names, or failing those to a generic one.
func (r *Runner) cornerArrays(box [4]float32, generic int, names ...string) (arrays []array) {
	var words []uint32
	for corner := range 4 {
		x, y := box[0]+float32(corner&1)*box[2], box[1]+float32(corner>>1)*box[3]
		words = append(words, math.Float32bits(x), math.Float32bits(y))
	}
	for _, name := range names {
		if at, found := find(r.program.attributes, name); found {
			arrays = append(arrays, array{at.slot, words, 2})
		}
	}
	if arrays == nil {
		arrays = append(arrays, array{r.program.attributeAt(generic), words, 2})
	}
	return arrays
}

func (r *Runner) drawArrays(a *args) error {
	instanced := a.accept("instanced")
	d := gpu.Draw{Topology: choose(a, topologies), First: a.below(math.MaxInt32), Count: a.int(), Instances: 1}
	if instanced {
		d.Instances = a.int()
	}
	data := &r.test.vertexData
	arrays, err := data.arrays(r.program)
	switch {
	case a.err != nil || err != nil:
		return err
	case arrays != nil && d.First+d.Count > data.rows:
		return mistakef("the vertex data has only %d rows", data.rows)
	}
	return r.draw(d, arrays)
}

func (r *Runner) drawWithFeedback(a *args) error {
	r.pipeline.Feedback = gpu.Feedback{Buffers: r.feedback}
	err := r.drawArrays(a)
	clear(r.pipeline.Feedback.Buffers[:])
	return err
}

func (r *Runner) compute(a *args) error {
	triple := func() [3]uint32 {
		const limit = 1 << 16
		return [3]uint32{uint32(a.below(limit)), uint32(a.below(limit)), uint32(a.below(limit))}
	}
	sized := a.accept("group") && a.accept("size")
	count, size := triple(), [3]uint32{}
	if sized {
		size = triple()
	}
	if a.err != nil {
		return a.err
	}
	r.bind()
	return r.pipeline.Dispatch(count, size)
}
