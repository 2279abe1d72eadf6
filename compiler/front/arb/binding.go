package arb

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// capitalized returns a word of the assembly language as it stands inside a GLSL name.
func capitalized(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// side reads an optional .front or .back.
func (t *translator) side() string {
	if t.member("front", "back") == "back" {
		return "Back"
	}
	return "Front"
}

// color reads an optional .primary or .secondary.
func (t *translator) color() string {
	if t.member("primary", "secondary") == "secondary" {
		return "SecondaryColor"
	}
	return "Color"
}

// attribute reads a binding such as vertex.normal or fragment.texcoord[1].
func (t *translator) attribute() string {
	t.expect(t.stage.String())
	if t.stage == ir.Vertex {
		return t.vertexAttribute()
	}
	switch t.requireMember("color", "texcoord", "fogcoord", "position") {
	case "color":
		return "gl_" + t.color()
	case "texcoord":
		return fmt.Sprintf("gl_TexCoord[%d]", t.optionalIndex(maxUnits))
	case "fogcoord":
		return "vec4(gl_FogFragCoord, 0.0, 0.0, 1.0)"
	}
	return "gl_FragCoord"
}

func (t *translator) vertexAttribute() string {
	location, text := 0, "gl_Vertex"
	name := t.requireMember("position", "normal", "color", "fogcoord", "texcoord", "attrib")
	switch name {
	case "normal":
		location, text = 2, "vec4(gl_Normal, 1.0)"
	case "color":
		if location, text = 3, "gl_"+t.color(); text != "gl_Color" {
			location++
		}
	case "fogcoord":
		location, text = 5, "vec4(gl_FogCoord, 0.0, 0.0, 1.0)"
	case "texcoord":
		unit := t.optionalIndex(maxUnits)
		location, text = 8+unit, fmt.Sprint("gl_MultiTexCoord", unit)
	case "attrib":
		if location = t.index(maxAttributes); location > 0 {
			text = fmt.Sprint("attrib", location)
			t.declare("layout(location = %d) in vec4 %s", location, text)
		}
	}
	if old := t.attributes[location]; old != "" && old != name {
		t.failf("vertex.%s and vertex.%s are the same attribute", old, name)
	}
	t.attributes[location] = name
	return text
}

// result reads a binding such as result.color, and returns the variable that collects it.
func (t *translator) result() string {
	t.expect("result")
	if t.stage == ir.Fragment {
		if t.requireMember("color", "depth") == "depth" {
			return t.output("gl_FragDepth", ".z")
		}
		if t.options["buffers"] != "" {
			return t.output(t.colorTarget(t.optionalIndex(maxUnits)), "")
		}
		return t.output(t.colorTarget(0), "")
	}
	switch t.requireMember("position", "color", "fogcoord", "pointsize", "texcoord") {
	case "color":
		return t.output("gl_"+t.side()+t.color(), "")
	case "fogcoord":
		return t.output("gl_FogFragCoord", ".x")
	case "pointsize":
		return t.output("gl_PointSize", ".x")
	case "texcoord":
		return t.output(fmt.Sprintf("gl_TexCoord[%d]", t.optionalIndex(maxUnits)), "")
	}
	if t.options["invariant"] != "" {
		t.failf("a position-invariant program cannot write result.position")
	}
	return t.output("gl_Position", "")
}

func (t *translator) colorTarget(n int) string {
	if t.options["buffers"] != "" {
		return fmt.Sprintf("gl_FragData[%d]", n)
	}
	return "gl_FragColor"
}

// output returns a vec4 whose lanes go to a built-in output when the program ends.
func (t *translator) output(builtin, lanes string) string {
	name := strings.NewReplacer("gl_", "result", "[", "", "]", "").Replace(builtin)
	if t.declare("vec4 %s = vec4(0.0, 0.0, 0.0, 1.0)", name) {
		fmt.Fprintf(&t.epilogue, "%s = %s%s;\n", builtin, name, lanes)
	}
	return name
}

// parameterItem reads a constant or a binding to state, and returns its vectors.
func (t *translator) parameterItem(ranges bool) (items []string) {
	switch {
	case t.accept("state"):
		return t.state(ranges)
	case t.accept("program"):
		bank := t.requireMember("env", "local")
		first, last := t.span(MaxParameters, ranges)
		t.parameters[bank] = max(t.parameters[bank], last+1)
		for i := first; i <= last; i++ {
			items = append(items, fmt.Sprintf("%s_%s[%d]", t.stage, bank, i))
		}
		return items
	case t.accept("{"):
		lanes := []string{t.float(), "0.0", "0.0", "1.0"}
		for i := 1; i < len(lanes) && t.accept(","); i++ {
			lanes[i] = t.float()
		}
		t.expect("}")
		return []string{"vec4(" + strings.Join(lanes, ", ") + ")"}
	}
	return []string{"vec4(" + t.float() + ")"}
}

func (t *translator) state(ranges bool) []string {
	groups := []string{"matrix", "material", "light", "lightmodel", "lightprod", "fog", "texgen", "clip", "point"}
	if t.stage == ir.Fragment {
		groups = append(groups[:6], "texenv", "depth")
	}
	group := t.requireMember(groups...)
	if group == "matrix" {
		return t.matrix(ranges)
	}
	return []string{t.stateVector(group)}
}

func (t *translator) stateVector(group string) string {
	switch group {
	case "material":
		material := "gl_" + t.side() + "Material."
		if property := t.requireMember("ambient", "diffuse", "specular", "emission", "shininess"); property != "shininess" {
			return material + property
		}
		return "vec4(" + material + "shininess, 0.0, 0.0, 1.0)"
	case "light":
		return t.light(fmt.Sprintf("gl_LightSource[%d].", t.index(maxUnits)))
	case "lightmodel":
		if t.member("ambient") != "" {
			return "gl_LightModel.ambient"
		}
		side := t.side()
		t.requireMember("scenecolor")
		return "gl_" + side + "LightModelProduct.sceneColor"
	case "lightprod":
		n := t.index(maxUnits)
		return fmt.Sprintf("gl_%sLightProduct[%d].%s", t.side(), n, t.requireMember("ambient", "diffuse", "specular"))
	case "fog":
		if t.requireMember("color", "params") == "color" {
			return "gl_Fog.color"
		}
		return "vec4(gl_Fog.density, gl_Fog.start, gl_Fog.end, gl_Fog.scale)"
	case "texgen":
		n := t.optionalIndex(maxUnits)
		return fmt.Sprintf("gl_%sPlane%s[%d]", capitalized(t.requireMember("eye", "object")), capitalized(t.requireMember("s", "t", "r", "q")), n)
	case "clip":
		n := t.index(maxUnits)
		t.requireMember("plane")
		return fmt.Sprintf("gl_ClipPlane[%d]", n)
	case "point":
		if t.requireMember("size", "attenuation") == "size" {
			return "vec4(gl_Point.size, gl_Point.sizeMin, gl_Point.sizeMax, gl_Point.fadeThresholdSize)"
		}
		return "vec4(gl_Point.distanceConstantAttenuation, gl_Point.distanceLinearAttenuation, gl_Point.distanceQuadraticAttenuation, 1.0)"
	case "texenv":
		n := t.optionalIndex(maxUnits)
		t.requireMember("color")
		return fmt.Sprintf("gl_TextureEnvColor[%d]", n)
	}
	t.requireMember("range")
	return "vec4(gl_DepthRange.near, gl_DepthRange.far, gl_DepthRange.diff, 1.0)"
}

func (t *translator) light(light string) string {
	switch property := t.requireMember("ambient", "diffuse", "specular", "position", "attenuation", "spot", "half"); property {
	case "attenuation":
		return fmt.Sprintf("vec4(%sconstantAttenuation, %[1]slinearAttenuation, %[1]squadraticAttenuation, %[1]sspotExponent)", light)
	case "spot":
		t.requireMember("direction")
		return fmt.Sprintf("vec4(%sspotDirection, %[1]sspotCosCutoff)", light)
	case "half":
		return light + "halfVector"
	default:
		return light + property
	}
}

// matrix returns the rows of a matrix, which are the columns of its transpose.
func (t *translator) matrix(ranges bool) (rows []string) {
	var name, subscript string
	switch t.requireMember("modelview", "projection", "mvp", "texture", "program") {
	case "modelview":
		t.optionalIndex(1)
		name = "gl_ModelViewMatrix"
	case "projection":
		name = "gl_ProjectionMatrix"
	case "mvp":
		name = "gl_ModelViewProjectionMatrix"
	case "texture":
		name, subscript = "gl_TextureMatrix", fmt.Sprintf("[%d]", t.optionalIndex(maxUnits))
	case "program":
		name, subscript = "ProgramMatrix", fmt.Sprintf("[%d]", t.index(maxUnits))
	}
	name += map[string]string{"": "Transpose", "inverse": "InverseTranspose", "invtrans": "Inverse"}[t.member("inverse", "transpose", "invtrans")]
	if !strings.HasPrefix(name, "gl_") {
		t.declare("uniform mat4 %s[%d]", name, maxUnits)
	}
	first, last := 0, 3
	if t.member("row") != "" {
		first, last = t.span(4, ranges)
	}
	for row := first; row <= last; row++ {
		rows = append(rows, fmt.Sprintf("%s%s[%d]", name, subscript, row))
	}
	return rows
}
