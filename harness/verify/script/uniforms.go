package script

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A blockChoice tells uniform commands which block of an array they mean or, for shaders whose
// names are stripped, exactly where to write.
type blockChoice struct {
	index int

	explicit                      bool
	binding, offset, matrixStride int
	rowMajor                      bool
}

// A value is the bits of each component of a scalar, a vector or a matrix, column by column.
type value struct {
	valueType
	components [16]uint64
}

func (a *args) value(t valueType) value {
	v := value{valueType: t}
	for i := range t.columns * t.rows {
		if i == 0 || a.more() { // scripts leave out the components that they do not use
			v.components[i] = a.number(t.scalar)
		}
	}
	return v
}

func (r *Runner) setUniform(a *args) error {
	if a.accept("handle") {
		return unsupported("GL_ARB_bindless_texture")
	}
	t, name := a.valueType(), a.word()
	v := a.value(t)
	if a.err != nil {
		return a.err
	}
	at, found := find(r.program.uniforms, name)
	switch {
	case name[0] >= '0' && name[0] <= '9':
		return unsupported("setting a uniform by its location")
	case r.block.explicit:
		at, found = r.explicitLocation(t)
	case at.inBlockArray:
		at.resource += uint32(r.block.index)
	}
	if !found {
		return mistakef("the program has no uniform %s", name)
	}
	if !r.write(at, &v) {
		return mistakef("the uniform %s has another type", name)
	}
	return nil
}

func (r *Runner) explicitLocation(t valueType) (location, bool) {
	b, column := &r.block, t.scalar.WithLanes(t.rows)
	at := location{typ: ir.VectorOf(column, false), offset: uint32(b.offset)}
	if t.columns > 1 {
		at.typ = ir.MatrixOf(column, t.columns, uint32(b.matrixStride), b.rowMajor)
	}
	i := slices.IndexFunc(r.program.resources, func(resource ir.Resource) bool {
		return resource.Kind == ir.UniformBuffer && int(resource.Binding) == b.binding+b.index
	})
	at.resource = uint32(i)
	return at, i >= 0
}

// write stores a value in a uniform, and reports whether their types agree.
func (r *Runner) write(at location, v *value) bool {
	if at.typ.Kind == ir.Opaque {
		r.bindings[at.handle] = int(v.components[0])
		return v.scalar == ir.I32 && v.rows == 1
	}
	column, columns := at.typ, 1
	if at.typ.Kind == ir.Matrix {
		column, columns = at.typ.Elem, int(at.typ.Len)
	}
	if column.Kind != ir.Vector {
		return false
	}
	scalar := column.Value.Scalar()
	// shader_runner writes a block's memory itself, so it has nobody to check the number of components.
	fits := column.Value.Lanes() == v.rows || r.program.resources[at.resource].Kind == ir.UniformBuffer
	if columns != v.columns || !fits || scalar != v.scalar && scalar != ir.Bool {
		return false
	}
	buffer := r.resources.At(at.resource).Buffer
	for i, bits := range v.components[:columns*v.rows] {
		if i%v.rows >= column.Value.Lanes() {
			continue
		}
		if scalar == ir.Bool {
			bits = truth(bits, v.scalar)
		}
		buffer.Store(at.offset+uint32(i/v.rows)*at.typ.Stride+uint32(i%v.rows)*column.Stride, scalar.Bytes(), bits)
	}
	return true
}

func truth(bits uint64, t ir.Type) uint64 {
	if t.IsFloat() {
		bits &= t.Mask() >> 1 // -0 is false too
	}
	return min(bits, 1)
}

func (r *Runner) setSubroutine(a *args) error {
	stage, name, function := choose(a, stages), a.word(), a.word()
	at, found := find(r.program.uniforms, name)
	index := slices.Index(r.program.subroutines[stage], function)
	if !found || index < 0 {
		return mistakef("the %s shader has no subroutine %s for a uniform %s", stage, function, name)
	}
	r.resources.At(at.resource).Buffer.Store(at.offset, 4, uint64(index))
	return nil
}

var stages = map[string]ir.Stage{
	"GL_VERTEX_SHADER": ir.Vertex, "GL_TESS_CONTROL_SHADER": ir.TessControl, "GL_TESS_EVALUATION_SHADER": ir.TessEval,
	"GL_GEOMETRY_SHADER": ir.Geometry, "GL_FRAGMENT_SHADER": ir.Fragment, "GL_COMPUTE_SHADER": ir.Compute,
}

// setState sets a piece of OpenGL's state, as far as the program reads it.
func (r *Runner) setState(name string, v [4]float32) {
	if at, found := find(r.program.uniforms, name); found {
		r.writeFloats(at, gpu.Matrix{v})
	}
}

// writeFloats fills a uniform of floats from the upper left of a matrix, or every element of an array.
func (r *Runner) writeFloats(at location, m gpu.Matrix) {
	switch at.typ.Kind {
	case ir.Array:
		for i := range at.typ.Len {
			r.writeFloats(at.element(i), m)
		}
	case ir.Matrix:
		for i := range at.typ.Len {
			r.writeFloats(at.element(i), gpu.Matrix{m[i]})
		}
	case ir.Vector:
		for i := range at.typ.Len {
			r.resources.At(at.resource).Buffer.Store(at.offset+i*at.typ.Stride, 4, uint64(math.Float32bits(m[0][i])))
		}
	}
}

var programParameters = map[string]string{
	"env_vp": "vertex_env", "local_vp": "vertex_local", "env_fp": "fragment_env", "local_fp": "fragment_local",
}

func (r *Runner) setParameter(a *args) {
	r.setState(fmt.Sprintf("%s[%d]", choose(a, programParameters), a.int()), a.floats(4))
}

func (r *Runner) setLight(a *args) {
	light, property := a.int(), strings.ToLower(strings.TrimPrefix(a.word(), "GL_"))
	a.accept("float")
	r.setState(fmt.Sprintf("gl_LightSource[%d].%s", light, property), a.floats(4))
}
