package gpu

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// viewPlanes is how many planes bound the view volume. They come first among a corner's distances.
const viewPlanes = 6

// A corner is a vertex of a primitive that is being clipped. Inputs are never computed for it:
// they are interpolated from the original vertices.
type corner struct {
	position [4]float64
	distance [viewPlanes + MaxClipPlanes]float64 // to each plane; positive inside
}

func (p *Pipeline) corner(v *Slots) (c corner) {
	for i, x := range v[ir.SlotPosition].Floats() {
		c.position[i] = float64(x)
	}
	for axis := range 3 {
		c.distance[2*axis], c.distance[2*axis+1] = c.position[3]+c.position[axis], c.position[3]-c.position[axis]
	}
	for i := range MaxClipPlanes {
		switch {
		case p.ClipEnabled>>i&1 == 0:
		case i < p.linkage.clipDistances:
			c.distance[viewPlanes+i] = float64(element(v, ir.SlotClipDistance, i))
		case p.linkage.clipDistances > 0:
		case p.linkage.writesClipVertex:
			c.distance[viewPlanes+i] = dot(p.ClipPlanes[i], v[ir.SlotClipVertex].Floats())
		default:
			c.distance[viewPlanes+i] = dot(p.ClipPlanes[i], v[ir.SlotPosition].Floats())
		}
	}
	return c
}

// element reads a compact array of floats.
func element(v *Slots, first ir.Slot, i int) float32 { return v[first+ir.Slot(i/4)].Float(i % 4) }

func dot(a, b [4]float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// isCulled reports whether some cull distance is negative at every vertex.
func (p *Pipeline) isCulled(vertices []*Slots) bool {
	for i := range p.linkage.cullDistances {
		outside := true
		for _, v := range vertices {
			outside = outside && element(v, ir.SlotCullDistance, i) < 0
		}
		if outside {
			return true
		}
	}
	return false
}

// crossing returns where the edge from a corner inside a plane to one outside meets it. The
// order makes primitives that share the edge agree.
func crossing(inside, outside *corner, plane int) (c corner) {
	t := inside.distance[plane] / (inside.distance[plane] - outside.distance[plane])
	for i, x := range inside.position {
		c.position[i] = x + t*(outside.position[i]-x)
	}
	for i, x := range inside.distance {
		c.distance[i] = x + t*(outside.distance[i]-x)
	}
	return c
}

// clip cuts r.polygon, which may be a point or a line, down to what is inside every plane
// (Sutherland and Hodgman, 1974).
func (r *rasterizer) clip() {
	for plane := range viewPlanes + MaxClipPlanes {
		inside := 0
		for i := range r.polygon {
			if r.polygon[i].distance[plane] >= 0 {
				inside++
			}
		}
		n := len(r.polygon)
		if inside == n {
			continue
		}
		kept := r.spare[:0]
		for i := range r.polygon {
			a, b := &r.polygon[i], &r.polygon[(i+1)%n]
			aInside, bInside := a.distance[plane] >= 0, b.distance[plane] >= 0
			if aInside {
				kept = append(kept, *a)
			}
			switch {
			case aInside == bInside || n == 2 && i == 1: // a line has no edge back
			case aInside:
				kept = append(kept, crossing(a, b, plane))
			default:
				kept = append(kept, crossing(b, a, plane))
			}
		}
		r.polygon, r.spare = kept, r.polygon
	}
}

// A homogeneous position is in window coordinates, all multiplied by w.
type homogeneous struct{ x, y, z, w float64 }

func (v Viewport) transform(c *corner) homogeneous {
	x, y, z, w := c.position[0], c.position[1], c.position[2], c.position[3]
	return homogeneous{
		x: (x+w)/2*float64(v.Width) + float64(v.X)*w,
		y: (y+w)/2*float64(v.Height) + float64(v.Y)*w,
		z: (z + w) / 2,
		w: w,
	}
}

// shifted moves a position by pixels.
func (h homogeneous) shifted(dx, dy float64) homogeneous {
	return homogeneous{h.x + dx*h.w, h.y + dy*h.w, h.z, h.w}
}

// A gridPoint is in window coordinates, rounded to the rasterizer's precision.
type gridPoint struct{ x, y float64 }

func (h homogeneous) snapped() gridPoint {
	const subPixel = 256
	return gridPoint{math.Round(h.x/h.w*subPixel) / subPixel, math.Round(h.y/h.w*subPixel) / subPixel}
}

// solve finds the planes of a triangle, which need not be clipped (Olano and Greer, 1997). It
// returns a number with the sign of the triangle's area.
func (s *Setup) solve(v [3]homogeneous) (orientation float64) {
	for i := range v {
		a, b := v[(i+1)%3], v[(i+2)%3]
		s.weights[i], s.w[i] = plane{a.y*b.w - a.w*b.y, a.w*b.x - a.x*b.w, a.x*b.y - a.y*b.x}, v[i].w
	}
	determinant := s.weights[0].dx*v[0].x + s.weights[0].dy*v[0].y + s.weights[0].origin*v[0].w
	s.depth = plane{}
	for i := range v {
		w := &s.weights[i]
		*w = plane{w.dx / determinant, w.dy / determinant, w.origin / determinant}
		s.depth = plane{s.depth.dx + w.dx*v[i].z, s.depth.dy + w.dy*v[i].z, s.depth.origin + w.origin*v[i].z}
	}
	return determinant
}
