package builtin

import (
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A VariableClass says where a built-in variable's value comes from, or goes.
type VariableClass uint8

// The classes of variable.
const (
	Input VariableClass = iota
	Output
	System // Read computes it
	State  // a uniform
	Hint   // an output that the pipeline is free to ignore
)

// A Variable is a built-in variable in some stages.
type Variable struct {
	Name        string
	Class       VariableClass
	Type        *types.Type // nil for gl_in and gl_out
	Qual        types.Qual
	Precision   types.Precision
	Slot        ir.Slot
	MaxLen      int // of an array that the shader sizes
	InPerVertex bool
	Read        Emitter

	stages ir.StageSet
	need   lang.Need
}

// Short names, for the table.
const (
	vs, tcs, tes, gs, fs, cs = ir.InVertex, ir.InTessControl, ir.InTessEval, ir.InGeometry, ir.InFragment, ir.InCompute
	shapers, all             = ir.Shapers, ir.AllStages
)

// AvailableIn reports whether a dialect has v.
func (v *Variable) AvailableIn(d *lang.Dialect) bool {
	if v.Slot == ir.SlotPointSize && d.Stage != ir.Vertex && d.ES && !d.Has(lang.StagePointSize) {
		return false
	}
	return v.stages.Has(d.Stage) && d.Meets(v.need)
}

// FindVariable returns the entry that a dialect has for the name of the entry first, or 0.
func FindVariable(first types.Builtin, d *lang.Dialect) types.Builtin {
	for id := first; first != 0 && int(id) < len(Variables) && Variables[id].Name == Variables[first].Name; id++ {
		// A control shader reaches the members of gl_PerVertex only through gl_out.
		if v := &Variables[id]; v.AvailableIn(d) && (!v.InPerVertex || d.Stage != ir.TessControl) {
			return id
		}
	}
	return 0
}

var (
	bool1, int1, uint1, float = types.Scalar(types.Bool), types.Scalar(types.Int), types.Scalar(types.Uint), types.Scalar(types.Float)
	vec2, vec3, vec4          = types.Vector(types.Float, 2), types.Vector(types.Float, 3), types.Vector(types.Float, 4)
	uvec3, uvec4              = types.Vector(types.Uint, 3), types.Vector(types.Uint, 4)
	mat4                      = types.Matrix(types.Float, 4, 4)

	depthRange = record("gl_DepthRangeParameters", members{float, "near far diff"})
	point      = record("gl_PointParameters", members{float,
		"size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation"})
	material    = record("gl_MaterialParameters", members{vec4, "emission ambient diffuse specular"}, members{float, "shininess"})
	lightSource = record("gl_LightSourceParameters", members{vec4, "ambient diffuse specular position halfVector"}, members{vec3, "spotDirection"},
		members{float, "spotExponent spotCutoff spotCosCutoff constantAttenuation linearAttenuation quadraticAttenuation"})
	lightModel         = record("gl_LightModelParameters", members{vec4, "ambient"})
	lightModelProducts = record("gl_LightModelProducts", members{vec4, "sceneColor"})
	lightProducts      = record("gl_LightProducts", members{vec4, "ambient diffuse specular"})
	fog                = record("gl_FogParameters", members{vec4, "color"}, members{float, "density start end scale"})
)

// Structs lists the struct types of the built-in uniforms.
var Structs = [...]*types.Type{depthRange, point, material, lightSource, lightModel, lightModelProducts, lightProducts, fog}

type members struct {
	t     *types.Type
	names string
}

func record(name string, groups ...members) *types.Type {
	var fields []types.Field
	for _, g := range groups {
		for name := range strings.FieldsSeq(g.names) {
			fields = append(fields, types.Field{Name: name, Type: g.t})
		}
	}
	return new(types.Record(types.Struct, name, fields))
}

func array(t *types.Type, n int) *types.Type { return new(types.ArrayOf(t, n)) }
func open(t *types.Type) *types.Type         { return array(t, 0) }
func perCoord(t *types.Type) *types.Type     { return array(t, lang.MaxTextureCoords) }

func state(name string, t *types.Type) Variable {
	return Variable{Name: name, Class: State, Type: t, stages: all, need: lang.Need{lang.Compatibility}}
}

func system(s ir.SystemValue) Emitter { return func(c *Call) ir.Value { return c.SystemValue(s) } }

func fragCoord(c *Call) ir.Value {
	return c.FragCoord(c.Layout.Has(types.OriginUpperLeft) && !c.Vulkan, c.Layout.Has(types.PixelCenterInteger))
}

func workgroupSize(c *Call) ir.Value { return c.WorkgroupSize() }

func globalID(c *Call) ir.Value { return c.GlobalID() }

func mask(r stdlib.Relation) Emitter {
	return func(c *Call) ir.Value { return c.SubgroupMask(r) }
}

func maskARB(r stdlib.Relation) Emitter {
	return func(c *Call) ir.Value { return c.PackBallot(c.SubgroupMask(r)) }
}
