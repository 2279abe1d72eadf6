package gpu

import "iter"

// A Topology is a way of joining a run of vertices into primitives.
type Topology uint8

// The topologies.
const (
	Points Topology = iota
	Lines
	LineLoop
	LineStrip
	Triangles
	TriangleStrip
	TriangleFan
	Quads
	QuadStrip
	Polygon
	LinesAdjacency
	LineStripAdjacency
	TrianglesAdjacency
	TriangleStripAdjacency
	Patches
)

// windows gives the vertices that each topology's primitive spans, and the step to the next.
var windows = [Patches]struct{ span, step int }{
	Points: {1, 1}, Lines: {2, 2}, LineLoop: {2, 1}, LineStrip: {2, 1},
	Triangles: {3, 3}, TriangleStrip: {3, 1}, TriangleFan: {3, 1},
	Quads: {4, 4}, QuadStrip: {4, 2}, Polygon: {3, 1},
	LinesAdjacency: {4, 4}, LineStripAdjacency: {4, 1},
	TrianglesAdjacency: {6, 6}, TriangleStripAdjacency: {6, 2},
}

// assemble yields the ID and the vertices of each primitive of a run of n, in the order that a
// geometry shader sees them. The provoking vertex comes first or last, as asked.
func (t Topology) assemble(n int, provokeFirst bool) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		span, step := windows[t].span, windows[t].step
		var buffer [6]int
		id, more := 0, true
		emit := func(indices ...int) { more = more && yield(id, buffer[:copy(buffer[:], indices)]) }
		for i := 0; more && i+span <= n; i, id = i+step, id+1 {
			odd := id&1 == 1
			switch {
			case t == TriangleStrip && odd && provokeFirst:
				emit(i, i+2, i+1)
			case t == TriangleStrip && odd:
				emit(i+1, i, i+2)
			case t == TriangleFan && !provokeFirst, t == Polygon && provokeFirst:
				emit(0, i+1, i+2)
			case t == TriangleFan, t == Polygon:
				emit(i+1, i+2, 0)
			case t == Quads:
				emit(i, i+1, i+3)
				emit(i+1, i+2, i+3)
			case t == QuadStrip:
				emit(i+2, i, i+3)
				emit(i, i+1, i+3)
			case t == TriangleStripAdjacency:
				before, after := i-2, i+6
				if i == 0 {
					before = 1
				}
				if i+step+span > n {
					after = i + 5
				}
				switch {
				case !odd:
					emit(i, before, i+2, after, i+4, i+3)
				case provokeFirst:
					emit(i, i+3, i+4, after, i+2, before)
				default:
					emit(i+2, before, i, i+3, i+4, after)
				}
			default:
				emit([]int{i, i + 1, i + 2, i + 3, i + 4, i + 5}[:span]...)
			}
		}
		if t == LineLoop && n > 1 {
			emit(n-1, 0)
		}
	}
}
