package gpu

import "math"

const cubeFaces = 6

// A cubeAxis is a signed component of a direction.
type cubeAxis struct {
	component int
	sign      float64
}

func (a cubeAxis) of(direction [3]float64) float64 { return a.sign * direction[a.component] }

// cubeAxes holds the s, t and major axes of the faces +X, -X, +Y, -Y, +Z and -Z.
var cubeAxes = [cubeFaces][3]cubeAxis{
	{{2, -1}, {1, -1}, {0, 1}},
	{{2, 1}, {1, -1}, {0, -1}},
	{{0, 1}, {2, 1}, {1, 1}},
	{{0, 1}, {2, -1}, {1, -1}},
	{{0, 1}, {1, -1}, {2, 1}},
	{{0, -1}, {1, -1}, {2, -1}},
}

// cubeFace returns the face that a direction meets and where, from 0 to 1.
func cubeFace(direction [3]float64) (face int, st [3]float64) {
	major := 0
	for i := range direction {
		if math.Abs(direction[i]) >= math.Abs(direction[major]) {
			major = i
		}
	}
	if face = 2 * major; direction[major] < 0 {
		face++
	}
	axes := &cubeAxes[face]
	for i := range 2 {
		st[i] = (axes[i].of(direction)/axes[2].of(direction) + 1) / 2
	}
	return face, st
}

// OntoCube returns the face that a direction meets, and the direction along that face's s, t and major axes.
func OntoCube(direction [3]float32) (face int, along [3]float32) {
	wide := [3]float64{float64(direction[0]), float64(direction[1]), float64(direction[2])}
	face, _ = cubeFace(wide)
	for i, axis := range cubeAxes[face] {
		along[i] = float32(axis.of(wide))
	}
	return face, along
}

// OffCube undoes [OntoCube].
func OffCube(face int, along [3]float32) (direction [3]float32) {
	for i, axis := range cubeAxes[face] {
		direction[axis.component] = float32(axis.sign) * along[i]
	}
	return direction
}

// projectOnCube turns a direction and its derivatives into those on one face.
func (r *request) projectOnCube() {
	direction := r.coord
	face, st := cubeFace(direction)
	axes := &cubeAxes[face]
	major := axes[2].of(direction)
	derivative := func(d [3]float64) (onFace [3]float64) {
		for i := range 2 {
			onFace[i] = (axes[i].of(d)*major - axes[i].of(direction)*axes[2].of(d)) / (2 * major * major)
		}
		return onFace
	}
	r.axes, r.coord, r.ddx, r.ddy = 2, st, derivative(r.ddx), derivative(r.ddy)
	r.firstFace, r.layer = r.layer, r.layer+face
}

// acrossCubeEdge takes a texel beyond the edge of a face to the neighbouring face.
func acrossCubeEdge(x, y, face, size int) (int, int, int) {
	if uint(x) < uint(size) && uint(y) < uint(size) {
		return x, y, face
	}
	var direction [3]float64
	for i, along := range [3]int{2*x + 1 - size, 2*y + 1 - size, size} {
		axis := cubeAxes[face][i]
		direction[axis.component] = axis.sign * float64(along)
	}
	face, st := cubeFace(direction)
	return clamp(int(st[0]*float64(size)), 0, size-1), clamp(int(st[1]*float64(size)), 0, size-1), face
}
