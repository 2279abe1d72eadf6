package script

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var (
	black = [4]float32{0, 0, 0, 1}
	white = [4]float32{1, 1, 1, 1}
	one   = [4]float32{1}
)

// initialState holds the built-in uniforms that do not start as zeros. A # stands for each light.
var initialState = []struct {
	names string
	value [4]float32
}{
	{"gl_DepthRange.far gl_DepthRange.diff gl_NormalScale gl_Fog.density gl_Fog.end gl_Fog.scale", one},
	{"gl_Point.size gl_Point.sizeMax gl_Point.fadeThresholdSize gl_Point.distanceConstantAttenuation", one},
	{"gl_FrontMaterial.ambient gl_BackMaterial.ambient gl_LightModel.ambient", [4]float32{0.2, 0.2, 0.2, 1}},
	{"gl_FrontMaterial.diffuse gl_BackMaterial.diffuse", [4]float32{0.8, 0.8, 0.8, 1}},
	{"gl_FrontMaterial.specular gl_BackMaterial.specular gl_FrontMaterial.emission gl_BackMaterial.emission", black},
	{"gl_FrontLightModelProduct.sceneColor gl_BackLightModelProduct.sceneColor", [4]float32{0.04, 0.04, 0.04, 1}},
	{"gl_LightSource[#].ambient gl_LightSource[#].diffuse gl_LightSource[#].specular", black},
	{"gl_LightSource[0].diffuse gl_LightSource[0].specular", white},
	{"gl_LightSource[#].position gl_LightSource[#].halfVector", [4]float32{0, 0, 1, 0}},
	{"gl_LightSource[#].spotDirection", [4]float32{0, 0, -1}},
	{"gl_LightSource[#].spotCutoff", [4]float32{180}},
	{"gl_LightSource[#].spotCosCutoff", [4]float32{-1}},
	{"gl_LightSource[#].constantAttenuation", one},
}

const lights = 8

func (r *Runner) initializeBuiltIns() {
	reads := false
	for name := range r.program.uniforms {
		reads = reads || strings.HasPrefix(name, "gl_")
	}
	if !reads {
		return
	}
	for _, group := range initialState {
		for name := range strings.FieldsSeq(group.names) {
			for light := range 1 + (lights-1)*strings.Count(name, "#") {
				r.setState(strings.Replace(name, "#", strconv.Itoa(light), 1), group.value)
			}
		}
	}
	r.setProjection(gpu.Identity(), gpu.Identity())
	r.setSampleCount()
}

func (r *Runner) setSampleCount() {
	if at, found := r.program.uniforms["gl_NumSamples"]; found {
		r.resources.At(at.resource).Buffer.Store(at.offset, 4, uint64(r.pipeline.Framebuffer.Colors[0].NumSamples()))
	}
}

// setProjection sets every built-in matrix. Scripts cannot change any but the projection.
func (r *Runner) setProjection(projection, inverse gpu.Matrix) {
	r.pipeline.Fixed.Projection = projection
	for name, at := range r.program.uniforms {
		if !strings.HasPrefix(name, "gl_") || !strings.Contains(name, "Matrix") {
			continue
		}
		m := projection
		switch {
		case !strings.Contains(name, "Projection"):
			m = gpu.Identity()
		case strings.Contains(name, "Inverse"):
			m = inverse
		}
		if strings.HasSuffix(name, "Transpose") {
			m = m.Transposed()
		}
		r.writeFloats(at, m)
	}
}

func (r *Runner) ortho(a *args) {
	size := r.pipeline.Framebuffer.Size()
	box := [4]float32{0, float32(size.X), 0, float32(size.Y)}
	if a.more() {
		box = a.floats(4)
	}
	w, h, x, y := (box[1]-box[0])/2, (box[3]-box[2])/2, (box[1]+box[0])/2, (box[3]+box[2])/2
	r.setProjection(
		gpu.Matrix{{1 / w, 0, 0, 0}, {0, 1 / h, 0, 0}, {0, 0, -1, 0}, {-x / w, -y / h, 0, 1}},
		gpu.Matrix{{w, 0, 0, 0}, {0, h, 0, 0}, {0, 0, -1, 0}, {x, y, 0, 1}})
}

func (r *Runner) frustum(a *args) {
	box, near, far := a.floats(4), a.float(), a.float()
	w, h, x, y := (box[1]-box[0])/2, (box[3]-box[2])/2, (box[1]+box[0])/2, (box[3]+box[2])/2
	scale, shift := (far+near)/(near-far), 2*far*near/(near-far)
	r.setProjection(
		gpu.Matrix{{near / w, 0, 0, 0}, {0, near / h, 0, 0}, {x / w, y / h, scale, -1}, {0, 0, shift, 0}},
		gpu.Matrix{{w / near, 0, 0, 0}, {0, h / near, 0, 0}, {0, 0, 0, 1 / shift}, {x / near, y / near, -1, scale / shift}})
}

func (r *Runner) setClipPlane(a *args) {
	index, plane := a.below(gpu.MaxClipPlanes), a.floats(4)
	r.pipeline.ClipPlanes[index] = plane
	r.setState(fmt.Sprintf("gl_ClipPlane[%d]", index), plane)
}

func (r *Runner) enable(a *args, on bool) {
	p := &r.pipeline
	if digits, ok := strings.CutPrefix(strings.Replace(a.peek(), "DISTANCE", "PLANE", 1), "GL_CLIP_PLANE"); ok {
		a.words = []string{digits}
		bit := uint8(1) << a.below(gpu.MaxClipPlanes)
		if p.ClipEnabled &^= bit; on {
			p.ClipEnabled |= bit
		}
		return
	}
	setting := choose(a, map[string]*bool{
		"GL_DEPTH_TEST":              &p.DepthTest,
		"GL_PROGRAM_POINT_SIZE":      &p.ProgramPointSize,
		"GL_VERTEX_PROGRAM_TWO_SIDE": &p.TwoSidedColors,
	})
	if setting != nil {
		*setting = on
	}
}

var comparisons = map[string]gpu.Comparison{
	"never": gpu.Never, "less": gpu.Less, "equal": gpu.Equal, "lequal": gpu.LessEqual,
	"greater": gpu.Greater, "notequal": gpu.NotEqual, "gequal": gpu.GreaterEqual, "always": gpu.Always,
}

func (r *Runner) setDepthFunction(a *args) {
	a.words = []string{strings.ToLower(strings.TrimPrefix(a.word(), "GL_"))}
	r.pipeline.DepthCompare = choose(a, comparisons)
}

func (r *Runner) setBlendEquation(a *args) {
	name := a.word()
	if r.pipeline.BlendEquation = ir.BlendEquation(slices.Index(ir.BlendNames, name) + 1); r.pipeline.BlendEquation == ir.BlendNone && name != "none" {
		a.failf("unknown blend equation %q", name)
	}
}

var fillStyles = map[string]gpu.FillStyle{"GL_FILL": gpu.FillSolid, "GL_LINE": gpu.FillEdges, "GL_POINT": gpu.FillCorners}

func (r *Runner) setViewport(a *args) {
	index, v := a.below(gpu.MaxViewports), a.floats(4)
	r.pipeline.Viewports[index] = gpu.Viewport{X: v[0], Y: v[1], Width: v[2], Height: v[3]}
}

// initializeAttributes sets (0, 0, 0, 1), in each attribute's type, but for the built-in exceptions.
func (r *Runner) initializeAttributes() {
	for _, v := range r.program.vertexInputs {
		switch scalar := v.typ.Value.Scalar(); {
		case scalar.Bits() == 64:
		case scalar.IsFloat():
			r.current[v.slot] = gpu.Floats(black)
		default:
			r.current[v.slot] = gpu.Vec4{3: 1}
		}
	}
	r.setCurrent("gl_Color", white)
	r.setCurrent("gl_Normal", [4]float32{0, 0, 1})
}

// setCurrent sets the value that an attribute has where no array gives it one.
func (r *Runner) setCurrent(name string, v [4]float32) {
	if at, found := r.program.attributes[name]; found {
		r.current[at.slot] = gpu.Floats(v)
	}
}
